// `pixfuse autofocus`: drives a stage to focus, through the user's own commands.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>

#include "commands.hpp"
#include "focus/curve.hpp"
#include "focus/outputs.hpp"
#include "focus/rig.hpp"
#include "focus/scoring.hpp"
#include "interrupt.hpp"
#include "json.hpp"
#include "pick_flags.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
namespace {

struct AutofocusRequest {
  AutofocusOptions search;
  std::optional<double> tolerance;
  RigArguments rig;
  ScoringArguments scoring;
  bool json = false;
  std::string plot;
};

void parse_range(const std::string& text, AutofocusOptions& options) {
  const std::size_t colon = text.find(':');
  const std::optional<double> a = real_number(text.substr(0, colon));
  const std::optional<double> b = real_number(colon == text.npos ? "" : text.substr(colon + 1));
  if (!a || !b) refuse("--range takes two numbers, as in --range=-50:50, not '" + text + "'");
  options.low = std::min(*a, *b);
  options.high = std::max(*a, *b);
}

AutofocusOptions search_options(const AutofocusRequest& request) {
  AutofocusOptions options = request.search;
  if (request.tolerance && *request.tolerance <= 0) refuse("--tolerance must be more than 0");
  options.tolerance = request.tolerance.value_or(0);
  // A stage's program is given round numbers, which are still far finer than the tolerance.
  const double range = options.high - options.low;
  const double fine = std::min(range / 200, request.tolerance.value_or(range)) / 20;
  if (options.resolution == 0 && std::isnormal(fine))
    options.resolution = std::pow(10, std::floor(std::log10(fine)));
  return options;
}

AutofocusResult drive(Autofocus& search, Rig& rig, FocusSweep scores) {
  try {
    while (const std::optional<Autofocus::Move> move = search.ask()) {
      rig.move_to(move->position);
      if (!move->grab) continue;
      const Image frame = rig.grab();
      search.tell(scores, frame);
    }
  } catch (const Error& error) {
    throw error.reworded(std::string(error.what()) + "; " + rig.whereabouts());
  } catch (const Interruption&) {
    complain("interrupted; " + rig.whereabouts());
    throw;
  }
  return search.result();
}

void print_json(const AutofocusResult& result) {
  std::vector<Json> rivals;
  for (const double rival : result.rivals) rivals.push_back(Json::number(rival));
  std::vector<Json> positions;
  std::vector<Json> scores;
  for (const auto& [position, score] : result.samples) {
    positions.push_back(Json::number(position));
    scores.push_back(Json::number(score));
  }
  const Json object = Json::object({{"position", Json::number(result.position)},
                                    {"status", Json::string(to_string(result.status))},
                                    {"rivals", Json::array(rivals)},
                                    {"frames", Json::number(static_cast<double>(scores.size()))},
                                    {"positions", Json::array(positions)},
                                    {"scores", Json::array(scores)}});
  std::cout << object.text() << '\n';
}

void print_text(const AutofocusResult& result) {
  std::cout << "position  " << position_text(result.position) << '\n';
  for (const double rival : result.rivals)
    std::cout << "rival     " << position_text(rival) << '\n';
  std::cout << "frames    " << result.samples.size() << '\n'
            << "status    " << to_string(result.status) << " (" << advice_for(result.status)
            << ")\n";
}

Curve curve_of(const AutofocusRequest& request, const AutofocusResult& result) {
  Curve curve{
      .title = "autofocus, " + std::to_string(result.samples.size()) + " frames",
      .measure = shown_measure(request.scoring),
      .axis = {request.search.low, (request.search.high - request.search.low) / 20, "", false},
      .points = result.samples,
      .status = result.status,
      .peak = result.position,
      .rivals = result.rivals,
      .best = {}};
  std::ranges::stable_sort(curve.points, {}, &AutofocusResult::Sample::position);
  return curve;
}

Status autofocus(const AutofocusRequest& request) {
  Autofocus search(search_options(request));
  const Scoring scoring(request.scoring);
  jobs::Outputs files;
  if (!request.plot.empty()) {
    check_plot_path(request.plot);
    files.add(request.plot, {});
  }
  catch_interrupts();
  FocusSweep scores = scoring.new_sweep(request.rig.camera.empty());
  Rig rig(request.rig, request.scoring.picks, request.scoring.options.run);

  const AutofocusResult result = drive(search, rig, std::move(scores));
  (request.json ? print_json : print_text)(result);
  if (!request.plot.empty()) write_plot(files, request.plot, curve_of(request, result));
  if (result.status != FocusStatus::flat) return Status::done;
  complain(std::string("nothing to focus on in the range; the stage is ") +
           (request.search.start ? "back at " : "at ") + position_text(result.position));
  return Status::failed;
}

}  // namespace

Action autofocus_command(Flags& flags) {
  const auto request = std::make_shared<AutofocusRequest>();
  AutofocusOptions& search = request->search;
  RigArguments& rig = request->rig;
  flags.value("--range", "A:B", "The positions that the stage may take",
              [&](const std::string& text) { parse_range(text, search); });
  flags.text("--move", "COMMAND", rig.move, "Moves the stage to {z}, and ends once it is there");
  flags.text("--grab", "COMMAND", rig.grab, "Writes a frame to {file}, or else prints it");
  flags.text("--camera", "SOURCE", rig.camera,
             "In place of --grab: a camera or stream, as for live");
  add_camera_mode_flags(flags, rig.mode);
  flags.text("--format", "EXT", rig.format, "The extension of {file}; tif by default");
  flags.require("--range");
  flags.require("--move");
  for (const char* of_camera : {"--camera", "--size", "--fps"}) flags.exclude("--grab", of_camera);
  flags.toggle("--json", request->json, "Print the result as JSON");
  flags.text("--plot", "FILE.svg", request->plot, "Draw the scores that were seen");

  flags.heading("Search");
  flags.real("--tolerance", "DZ", request->tolerance,
             "How near to end; 1/200 of the range by default");
  flags.real("--backlash", "DZ", search.backlash, "Reach every position from this far below it");
  flags.real("--resolution", "DZ", search.resolution,
             "Use only its multiples; 1 gives whole numbers");
  flags.real("--start", "Z", search.start, "Where to return if there is nothing to focus on");
  flags.number("--max-frames", search.max_frames, "The most frames to take; 60 by default");
  flags.real("--settle", "SECONDS", rig.settle, "The wait between a move and its frame");
  flags.real("--timeout", "SECONDS", rig.timeout, "For each command and frame; 30 by default");
  flags.heading("Reading");
  add_time_flag(flags, request->scoring.picks);
  add_scoring_flags(flags, request->scoring);
  for (const char* of_file :
       {"--series", "--level", "--plane", "--time", "--palette", "--type", "--nodata"})
    flags.exclude("--camera", of_file);
  flags.footer(
      "Commands are split into words, and run with no shell. The stage ends at the best position.\n"
      "If there is nothing to focus on, the exit status is 1.\n\n"
      "Example:\n"
      "  pixfuse autofocus --range=-50:50 --move './stage {z}' --grab './snap {file}'");
  return [request] { return autofocus(*request); };
}

}  // namespace pixfuse::cli
