// `pixfuse focus`: finds the sharpest frame of a sweep, and says how far to trust that.
#include <algorithm>
#include <filesystem>
#include <memory>

#include "commands.hpp"
#include "focus/map.hpp"
#include "focus/outputs.hpp"
#include "focus/report.hpp"
#include "focus/scoring.hpp"
#include "input_arguments.hpp"
#include "interrupt.hpp"
#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameMark = "{name}";
constexpr int kDefaultColumns = 8;
constexpr int kDefaultRows = 6;

struct Request {
  InputArguments inputs;
  ScoringArguments scoring;
  SweepRules rules;
  Axis axis;
  PrintStyle style;
  bool has_grid = false;
  std::string best;
  std::string plot;
  std::string map;
  bool overwrite = false;
};

std::string path_for(std::string pattern, const Sweep& sweep) {
  const std::size_t mark = pattern.rfind(kNameMark);
  return mark == pattern.npos ? pattern : pattern.replace(mark, kNameMark.size(), sweep.short_name);
}

/// Before any work, so that a long sweep is not read in vain.
void announce_outputs(const Request& request, const std::vector<Sweep>& sweeps,
                      jobs::Outputs& outputs) {
  if (!request.plot.empty()) check_plot_path(request.plot);
  for (const std::string& image : {request.best, request.map}) {
    if (!image.empty()) check_writable(jobs::extension_of(image), {});
  }
  for (const Sweep& sweep : sweeps) {
    std::vector<std::string> files;
    for (const SweepPart& part : sweep.parts) files.push_back(part.file.path());
    for (const std::string& pattern : {request.best, request.plot, request.map}) {
      const std::string path = path_for(pattern, sweep);
      if (!pattern.empty()) outputs.add(path, files, path != pattern);
    }
  }
}

Curve curve_of(const Request& request, const Sweep& sweep, const FocusResult& result) {
  // A figure is passed on, and the folders above its data say nothing to its readers.
  const std::string file = fs::path(sweep.name).filename();
  Curve curve{.title = file.starts_with('.') ? sweep.short_name : file,
              .measure = shown_measure(request.scoring),
              .axis = request.axis,
              .points = {},
              .status = result.status,
              .peak = request.axis.at(result.peak),
              .rivals = {},
              .best = result.best};
  if (result.stray_light) curve.measure += ", at one level";
  if (result.clipped) curve.measure = "fine over coarse";
  for (std::size_t i = 0; i < result.scores.size(); ++i)
    curve.points.push_back({request.axis.at(static_cast<double>(i)), result.scores[i]});
  for (const double rival : result.rivals) curve.rivals.push_back(request.axis.at(rival));
  return curve;
}

void write_outputs(const Request& request, const Finding& finding, const FocusSweep& scores,
                   jobs::Outputs& outputs) {
  const FrameOrigin& best = finding.origins[finding.result.best];
  const jobs::SourceOptions options = best.part->options(request.rules.source);
  if (const std::string path = path_for(request.best, finding.sweep); !path.empty())
    print_notes(path, outputs.write_frame(path, best.part->file, best.page, options));
  if (const std::string path = path_for(request.plot, finding.sweep); !path.empty())
    write_plot(outputs, path, finding.curve);
  if (const std::string path = path_for(request.map, finding.sweep); !path.empty()) {
    const Page page = jobs::read_frame(best.part->file, best.page, options);
    const Image picture = scores.scored_part(page.image);
    const Image map = draw_map(picture, finding.cells, request.scoring.options.columns,
                               request.axis, shown_measure(request.scoring));
    print_notes(path, outputs.write_image(path, map, {.resolution = Resolution{300, 300}}));
  }
}

void note_corrections(const Sweep& sweep, const FocusResult& result) {
  const auto note = [&](const std::string& text) { complain(printable(sweep.name) + ": " + text); };
  if (result.stray_light) {
    note(
        "the light changes but the detail does not follow it, so all frames are scored as if at "
        "one level");
  }
  if (result.clipped)
    note("a highlight is clipped, so frames are scored by their fine detail over their coarse");
  if (result.unlit.empty()) return;
  const std::string first = "frame " + std::to_string(result.unlit.front());
  const std::size_t more = result.unlit.size() - 1;
  note(more == 0 ? first + " is unlit, and has no score"
                 : first + " and " + std::to_string(more) + " more are unlit, and have no score");
}

FocusResult result_of(const Sweep& sweep, const FocusSweep& scores) try {
  return scores.result();
} catch (const Error& error) {
  throw about(sweep.name, error);
}

/// A frame that cannot be read keeps its place, so that the others keep their positions.
Status judge(const Request& request, const Scoring& scoring, const Sweep& sweep, Report& output,
             jobs::Outputs& files) {
  FocusSweep scores = scoring.new_sweep(sweep.is_channel_picked);
  Status status = Status::done;
  bool any = false;
  std::vector<FrameOrigin> origins = read_sweep(
      sweep, request.rules.source, request.scoring.options.run.device,
      [&](const ConstView& frame) {
        try {
          scores.add(frame);
        } catch (const Error& error) {
          throw about(sweep.name, error);
        }
        any = true;
      },
      [&](const Error& error) {
        status = std::max(status, report(error));
        scores.skip();
      });
  if (!any && status != Status::done) return status;
  if (!any) throw Error(Category::file, sweep.name + " has no frames");

  const FocusResult result = result_of(sweep, scores);
  note_corrections(sweep, result);
  const Finding finding{sweep, std::move(origins), result, scores.cells(),
                        curve_of(request, sweep, result)};
  output.print(finding);
  write_outputs(request, finding, scores, files);
  return status;
}

Status focus(Request& request) {
  if (request.axis.step == 0) refuse("--step is the distance from frame to frame, and cannot be 0");
  request.axis.counts_frames =
      request.axis.start == 0 && request.axis.step == 1 && request.axis.unit.empty();
  FocusOptions& options = request.scoring.options;
  if (!request.has_grid && !request.map.empty()) {
    options.columns = kDefaultColumns;
    options.rows = kDefaultRows;
  }
  request.rules.picks = request.scoring.picks;
  request.rules.source.read.palette = request.scoring.picks.palette;
  request.rules.source.read.type = request.scoring.picks.type;
  request.rules.source.read.nodata = request.scoring.picks.nodata;
  request.rules.source.read.max_pixels = options.run.max_pixels;
  request.rules.source.read.max_memory = options.run.max_memory;
  const Scoring scoring(request.scoring);

  // A folder of frames may also hold a clip that was made of them, which is no part of the sweep.
  const auto wanted = [&](const fs::path& path) {
    return jobs::seems_an_image(path) ||
           (request.rules.each && jobs::type_of(path).kind == FileType::Kind::video);
  };
  Status status = Status::done;
  const jobs::InputList inputs =
      list_images(request.inputs, {wanted}, options.run.max_memory, status);

  const std::vector<Sweep> sweeps = plan_sweeps(inputs, request.rules, request.axis);
  jobs::Outputs files(request.overwrite);
  announce_outputs(request, sweeps, files);
  files.check(inputs.files, scoring.image_files());
  catch_interrupts();
  Report output(request.style, request.rules.each, request.has_grid ? options.columns : 0, sweeps);
  for (const Sweep& sweep : sweeps) {
    try {
      status = std::max(status, judge(request, scoring, sweep, output, files));
    } catch (const Error& error) {
      throw_if_interrupted();
      status = std::max(status, report(error));
    }
  }
  return status;
}

void add_sweep_time_flag(Flags& flags, SweepRules& rules) {
  flags.value("--time", "N|all", "The time point of a stack, from 0; all, if they are the sweep",
              [&](const std::string& text) {
                rules.along_time = text == "all";
                rules.time = whole_number<std::int64_t>(text, 0);
                if (!rules.time && !rules.along_time)
                  refuse("--time takes a whole number from 0 up, or all, not '" + text + "'");
              });
}

void add_grid_flag(Flags& flags, Request& request) {
  flags.value("--grid", "COLSxROWS", "Also judge each cell of a grid; 8x6 for --map by default",
              [&](const std::string& text) {
                const std::size_t cross = text.find_first_of("xX");
                const auto columns = whole_number(text.substr(0, cross), 1, 1024);
                const auto rows = whole_number(text.substr(cross + 1), 1, 1024);
                if (!columns || !rows)
                  refuse("--grid takes COLSxROWS, from 1x1 to 1024x1024, not '" + text + "'");
                request.scoring.options.columns = *columns;
                request.scoring.options.rows = *rows;
                request.has_grid = true;
              });
}

}  // namespace

Action focus_command(Flags& flags) {
  const auto request = std::make_shared<Request>();
  add_input_flags(flags, request->inputs,
                  "The sweep: a stack, a folder, files in order, or a video");
  flags.toggle("--each", request->rules.each,
               "Judge each stack, series, video or folder on its own");
  ReadOptions& read = request->rules.source.read;
  add_sweep_time_flag(flags, request->rules);
  add_layout_flag(flags, read.layout);
  add_orient_flag(flags, read.orient);
  flags.real("--start", "Z", request->axis.start, "The position of frame 0; 0 by default");
  flags.real("--step", "DZ", request->axis.step, "From frame to frame; 1 by default");
  flags.text("--unit", "TEXT", request->axis.unit, "The name of their unit, for labels");
  add_scoring_flags(flags, request->scoring);

  flags.heading("Results");
  add_print_flags(flags, request->style, "the results");
  flags.text("--best", "FILE", request->best, "Write the best frame, with its pixels untouched");
  add_metadata_flags(flags, read.keep_exif, read.keep_all, read.strip_gps);
  flags.text("--plot", "FILE.svg", request->plot, "Draw the curve of scores");
  flags.text("--map", "FILE.png", request->map,
             "Draw where one frame is sharp, or which frame is sharpest where");
  add_grid_flag(flags, *request);
  add_overwrite_flag(flags, request->overwrite);
  flags.footer(
      "The status is ok, weak, flat (nothing to focus on), edge (sweep further) or multiple.\n"
      "In the name of an output, {name} stands for that of the sweep.\n\n"
      "Examples:\n"
      "  pixfuse focus stack.tif --best sharpest.tif --plot curve.svg\n"
      "  pixfuse focus frames/ --start -5 --step 0.5 --unit µm --map tilt.png\n"
      "  pixfuse focus plate/ --each --csv --best 'sharp/{name}.tif'");
  return [request] { return focus(*request); };
}

}  // namespace pixfuse::cli
