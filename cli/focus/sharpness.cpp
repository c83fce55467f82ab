// `pixfuse sharpness`: lists photos of different scenes, the blurriest first.
#include <algorithm>
#include <atomic>
#include <iomanip>
#include <iostream>
#include <memory>
#include <mutex>
#include <thread>

#include "commands.hpp"
#include "focus/axis.hpp"
#include "focus/outputs.hpp"
#include "input_arguments.hpp"
#include "json.hpp"
#include "pick_flags.hpp"
#include "pixfuse/focus.hpp"
#include "pixfuse/internal/memory_budget.hpp"
#include "pixfuse/internal/source.hpp"
#include "pixfuse/threads.hpp"
#include "place_columns.hpp"
#include "progress.hpp"
#include "safe_text.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {
namespace {

struct SharpnessRequest {
  InputArguments inputs;
  std::optional<double> below;
  PrintStyle style;
  ReadOptions read;
  Options options;
};

struct Row {
  const std::string* file;
  std::int64_t page;
  FramePlace place;
  bool one_of_many;
  Sharpness sharpness;
};

std::vector<Row> rows_of(const jobs::Input& input, const ReadOptions& read, const Options& options,
                         jobs::MemoryBudget& memory, std::vector<std::string>& notes) {
  const auto source = jobs::Source::open(jobs::InputFile(input, read.max_memory), {read});
  if (const Reader* pages = source->pages()) notes = pages->notes();
  std::vector<Row> rows;
  while (const std::optional<PageInfo> page = source->peek()) {
    // Scoring holds a gray copy at most.
    const auto lease =
        memory.reserve(page->memory + page->format.frame_bytes() / page->format.channels);
    Image image(page->format, 1, source->memory_for(options.device));
    const jobs::Frame frame = source->read_into(image).value();
    try {
      rows.push_back({&input.path, frame.index, frame.place, source->pages()->pages() > 1,
                      sharpness(image, options)});
    } catch (const Error& error) {
      throw about(input.path, error);
    }
  }
  return rows;
}

/// Decoding takes longer than scoring, so each thread takes whole files.
std::vector<Row> score_all(const SharpnessRequest& request, const jobs::InputList& inputs,
                           Status& status) {
  const std::size_t count = inputs.files.size();
  const std::size_t threads =
      request.options.threads > 0 ? request.options.threads : available_threads();
  const std::size_t workers = std::clamp<std::size_t>(threads, 1, count);
  Options options = request.options;
  if (workers > 1) options.threads = 1;

  jobs::MemoryBudget memory(options.max_memory);
  std::vector<std::vector<Row>> of_file(count);
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;  // for the terminal, `done` and `status`
  double done = 0;
  ProgressBar progress(count, "files", false);
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      const std::string& path = inputs.files[i].path;
      std::optional<Error> failure;
      std::vector<std::string> notes;
      try {
        of_file[i] = rows_of(inputs.files[i], request.read, options, memory, notes);
      } catch (const Error& error) {
        failure = error;
      } catch (const std::exception& error) {
        failure = about(path, Error(Category::limit, error.what()));
      }
      const std::lock_guard lock(mutex);
      if (failure || !notes.empty()) progress.clear();
      print_notes(path, notes);
      if (failure) status = std::max(status, report(*failure));
      progress.show(++done);
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t i = 1; i < workers; ++i) others.emplace_back(work);
    work();
  }
  std::vector<Row> rows;
  for (const std::vector<Row>& some : of_file) rows.insert(rows.end(), some.begin(), some.end());
  return rows;
}

std::string csv_cells(const std::vector<std::string>& cells) {
  std::string text;
  for (const std::string& cell : cells) text += ',' + cell;
  return text;
}

void print(const Row& row, const PrintStyle& style, const PlaceColumns& places) {
  const auto& [score, box] = row.sharpness;
  const auto whole = [](std::int64_t value) { return Json::number(static_cast<double>(value)); };
  if (style.json) {
    const Json sharpest =
        Json::array({whole(box.x), whole(box.y), whole(box.width), whole(box.height)});
    Json::Members members{{"file", Json::string(*row.file)}, {"frame", whole(row.page)}};
    add_place(row.place, members);
    members.insert(members.end(), {{"score", Json::number(score)}, {"sharpest", sharpest}});
    std::cout << Json::object(members).text() << '\n';
  } else if (style.csv) {
    std::cout << csv_text(*row.file) << ',' << row.page << csv_cells(places.cells(row.place)) << ','
              << Json::number(score).text() << '\n';
  } else {
    std::string place = place_text(row.place);
    if (place.empty() && row.one_of_many) place = "page " + std::to_string(row.page);
    std::cout << std::setw(6) << fixed_text(score, 2) << "  " << printable(*row.file)
              << (place.empty() ? "" : " (" + place + ')') << '\n';
  }
}

Status rank(SharpnessRequest& request) {
  request.read.max_pixels = request.options.max_pixels;
  request.read.max_memory = request.options.max_memory;
  Status status = Status::done;
  const jobs::InputList inputs = list_images(request.inputs, {}, request.read.max_memory, status);

  std::vector<Row> rows = score_all(request, inputs, status);
  PlaceColumns places;
  for (const Row& row : rows) places.make_room_for(row.place);
  if (request.below)
    std::erase_if(rows, [&](const Row& row) { return row.sharpness.score >= *request.below; });
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.sharpness.score; });
  if (request.style.csv) std::cout << "file,frame" << csv_cells(places.headings()) << ",score\n";
  if (!request.style.csv && !request.style.json && !rows.empty()) std::cout << " score  file\n";
  for (const Row& row : rows) print(row, request.style, places);
  return status;
}

}  // namespace

Action sharpness_command(Flags& flags) {
  const auto request = std::make_shared<SharpnessRequest>();
  add_input_flags(flags, request->inputs, "Photos, or folders of them");
  flags.real("--below", "X", request->below, "List only the photos that score less");
  add_print_flags(flags, request->style, "the list");
  add_layout_flag(flags, request->read.layout);
  add_orient_flag(flags, request->read.orient);
  add_pick_flags(flags, request->read);
  add_time_flag(flags, request->read);
  add_engine_flags(flags, request->options);
  flags.footer(
      "A score is that of a photo's sharpest parts. Below 2 is blurred, 2 to 3 is soft,\n"
      "and from 3 up is sharp. A photo with nothing but noise scores 0.\n\n"
      "Example:\n"
      "  pixfuse sharpness photos/ --below 3");
  return [request] { return rank(*request); };
}

}  // namespace pixfuse::cli
