// `pixfuse run`: takes each input through the pipeline, and writes or prints the result.
#include <algorithm>
#include <iostream>
#include <span>

#include "commands.hpp"
#include "measurement_printer.hpp"
#include "pipeline_argument.hpp"
#include "tasks.hpp"
#include "text_file.hpp"

namespace pixfuse::cli {
namespace {

/// Adds the input's name to errors that do not have it.
template <class Work>
auto for_input(const std::string& input, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.category() == Category::device) throw;  // it is not about this file
    throw about(input == kStandardStream ? "standard input" : input, error);
  }
}

Image load(const std::string& input, const RunRequest& request) {
  const ReadOptions options{request.options.max_pixels, request.layout};
  if (input != kStandardStream) return read(input, options);
  return for_input(input, [&] {
    const std::string bytes = read_all(stdin);
    return decode(std::as_bytes(std::span(bytes)), options);
  });
}

void store(const Task& task, const Image& image) {
  if (task.output != kStandardStream) return write(task.output, image);
  const std::vector<std::byte> bytes = encode(image, task.extension);
  std::cout.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

}  // namespace

Status run_command(const RunRequest& request) {
  const Pipeline pipeline = load_pipeline(request.pipeline);
  const std::vector<Task> tasks =
      pipeline.measures() ? measuring_tasks(request) : image_tasks(request);
  MeasurementPrinter printer(request);

  Status status = Status::done;
  std::size_t done = 0;
  for (const Task& task : tasks) {
    bool storing = false;
    try {
      const Image image = load(task.input, request);
      if (pipeline.measures()) {
        printer.print(task.input, for_input(task.input, [&] {
                        return pipeline.measure(image, request.options);
                      }));
      } else {
        const Image result =
            for_input(task.input, [&] { return pipeline.run(image, request.options); });
        storing = true;
        store(task, result);
      }
      ++done;
    } catch (const Error& error) {
      // One bad file spoils no other. A failed device or a full disk would spoil them all.
      status = std::max(status, report(error));
      const bool disk_is_full = storing && error.category() == Category::limit;
      if (disk_is_full || error.category() == Category::device) break;
    }
    if (!std::cout) break;
  }
  if (done < tasks.size() && tasks.size() > 1) {
    complain(std::to_string(done) + " of " + std::to_string(tasks.size()) + " inputs were done");
  }
  return status;
}

}  // namespace pixfuse::cli
