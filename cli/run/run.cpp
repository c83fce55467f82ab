// `pixfuse run`: takes each input through the pipeline, and writes or prints the result.
#include <algorithm>
#include <iostream>
#include <memory>
#include <optional>
#include <span>

#include "commands.hpp"
#include "loaded_pipeline.hpp"
#include "measurement_printer.hpp"
#include "run/request.hpp"
#include "run/tasks.hpp"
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

struct Outcome {
  std::optional<Image> image;
  std::optional<Measurements> measurements;
};

Outcome process(const Image& input, const LoadedPipeline& loaded, bool stores) {
  const Pipeline& pipeline = loaded.pipeline();
  const Options& options = loaded.options();
  if (!pipeline.measures()) return {pipeline.run(input, options), std::nullopt};
  if (!stores) return {std::nullopt, pipeline.measure(input, options)};
  Image image(pipeline.output_format(input.format(), options), input.frames());
  Measurements measurements = pipeline.measure(input, image, options);
  return {std::move(image), std::move(measurements)};
}

/// The inputs' layout, unless the steps have given the image an axis which that lacks.
WriteOptions write_options(const Image& image, ArrayLayout layout) {
  const bool outgrown =
      layout == ArrayLayout::nhw && (image.format().channels > 1 || image.format().planar);
  if (!outgrown) return {layout};
  return {image.format().planar ? ArrayLayout::nchw : ArrayLayout::automatic};
}

void store(const Task& task, const Image& image, ArrayLayout layout) {
  const WriteOptions options = write_options(image, layout);
  if (task.output != kStandardStream) return void(write(task.output, image, options));
  const std::vector<std::byte> bytes = encode(image, task.extension, options);
  std::cout.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

/// Takes one input to its output. Throws if it fails.
void run_task(const Task& task, const RunRequest& request, const LoadedPipeline& loaded,
              MeasurementPrinter& printer, bool& storing) {
  const Image image = load(task.input, request);
  const Outcome outcome =
      for_input(task.input, [&] { return process(image, loaded, !task.output.empty()); });
  if (outcome.measurements) printer.print(task.input, *outcome.measurements);
  storing = true;
  if (outcome.image) store(task, *outcome.image, request.layout);
}

Status run(const RunRequest& request) {
  const LoadedPipeline loaded(request.pipeline, request.settings, request.options, request.layout);
  const InputList inputs = list_inputs(request.inputs, {.excluded = request.output});
  const std::vector<Task> tasks = plan_tasks(request, inputs, loaded);
  MeasurementPrinter printer(request.style, inputs.files);

  Status status = Status::done;
  for (const Error& error : inputs.failures) status = report(error);
  std::size_t done = 0;
  for (const Task& task : tasks) {
    bool storing = false;
    try {
      run_task(task, request, loaded, printer, storing);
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

}  // namespace

Action run_command(Flags& flags) {
  const auto request = std::make_shared<RunRequest>();
  add_run_flags(flags, *request);
  return [request] { return run(*request); };
}

}  // namespace pixfuse::cli
