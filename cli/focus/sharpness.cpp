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
#include "input_arguments.hpp"
#include "json.hpp"
#include "pixfuse/focus.hpp"
#include "pixfuse/internal/memory_budget.hpp"
#include "pixfuse/internal/source.hpp"
#include "pixfuse/threads.hpp"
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
  bool one_of_many;
  Sharpness sharpness;
};

std::vector<Row> rows_of(const jobs::Input& input, const ReadOptions& read, const Options& options,
                         jobs::MemoryBudget& memory) {
  const auto source = jobs::Source::open(jobs::InputFile(input, read.max_memory), {read});
  std::vector<Row> rows;
  while (const std::optional<PageInfo> page = source->peek()) {
    // Scoring holds a gray copy at most.
    const auto lease =
        memory.reserve(page->memory + page->format.frame_bytes() / page->format.channels);
    Image image(page->format);
    const std::int64_t index = source->read(image).value().index;
    rows.push_back({&input.path, index, source->pages()->pages() > 1, sharpness(image, options)});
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
      try {
        of_file[i] = rows_of(inputs.files[i], request.read, options, memory);
      } catch (const Error& error) {
        failure = error;
      } catch (const std::exception& error) {
        failure = about(path, Error(Category::limit, error.what()));
      }
      const std::lock_guard lock(mutex);
      if (failure) {
        progress.clear();
        status = std::max(status, report(*failure));
      }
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

void print(const Row& row, const PrintStyle& style) {
  const auto& [score, box] = row.sharpness;
  const auto whole = [](std::int64_t value) { return Json::number(static_cast<double>(value)); };
  if (style.json) {
    const Json sharpest =
        Json::array({whole(box.x), whole(box.y), whole(box.width), whole(box.height)});
    const Json line = Json::object({{"file", Json::string(*row.file)},
                                    {"frame", whole(row.page)},
                                    {"score", Json::number(score)},
                                    {"sharpest", sharpest}});
    std::cout << line.text() << '\n';
  } else if (style.csv) {
    std::cout << csv_text(*row.file) << ',' << row.page << ',' << Json::number(score).text()
              << '\n';
  } else {
    std::cout << std::setw(6) << fixed_text(score, 2) << "  " << printable(*row.file)
              << (row.one_of_many ? " (page " + std::to_string(row.page) + ")\n" : "\n");
  }
}

Status rank(SharpnessRequest& request) {
  request.read.max_pixels = request.options.max_pixels;
  request.read.max_memory = request.options.max_memory;
  Status status = Status::done;
  const jobs::InputList inputs = list_images(request.inputs, {}, request.read.max_memory, status);

  std::vector<Row> rows = score_all(request, inputs, status);
  if (request.below)
    std::erase_if(rows, [&](const Row& row) { return row.sharpness.score >= *request.below; });
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.sharpness.score; });
  if (request.style.csv) std::cout << "file,frame,score\n";
  if (!request.style.csv && !request.style.json && !rows.empty()) std::cout << " score  file\n";
  for (const Row& row : rows) print(row, request.style);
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
  add_engine_flags(flags, request->options);
  flags.footer(
      "A score is that of a photo's sharpest parts. Below 2 is blurred, 2 to 3 is soft,\n"
      "and from 3 up is sharp. A photo with nothing but noise scores 0.\n\n"
      "Example:\n"
      "  pixfuse sharpness photos/ --below 3");
  return [request] { return rank(*request); };
}

}  // namespace pixfuse::cli
