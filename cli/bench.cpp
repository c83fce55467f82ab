// `pixfuse bench`: times a pipeline, and compares that with copying its input and output.
#include <iomanip>
#include <iostream>
#include <memory>

#include "commands.hpp"
#include "json.hpp"
#include "loaded_pipeline.hpp"
#include "workload.hpp"

namespace pixfuse::cli {
namespace {

Status bench(const Workload& workload) {
  const LoadedPipeline loaded(workload.pipeline, workload.settings, workload.options);
  const Pipeline& pipeline = loaded.pipeline();
  const Timing timing = benchmark(pipeline, workload.input, workload.frames, loaded.options());
  const auto frames = static_cast<double>(workload.frames);
  if (workload.json) {
    const Json result = Json::object({{"pipeline", Json::string(pipeline.text())},
                                      {"device", Json::string(to_string(timing.device))},
                                      {"input", Json::of(workload.input)},
                                      {"batch", Json::number(frames)},
                                      {"kernels", Json::number(timing.kernels)},
                                      {"ms", Json::number(timing.ms)},
                                      {"floor_ms", Json::number(timing.floor_ms)}});
    std::cout << result.text() << '\n';
    return Status::done;
  }
  std::cout << "pipeline  " << pipeline.text() << '\n'
            << "device    " << to_string(timing.device) << '\n'
            << "input     " << to_string(workload.input) << '\n'
            << "batch     " << workload.frames << '\n'
            << "kernels   " << timing.kernels << '\n'
            << std::fixed << std::setprecision(4) << "time      " << timing.ms << " ms a call\n"
            << "floor     " << timing.floor_ms << " ms, to copy as many bytes\n"
            << std::setprecision(2) << "ratio     " << timing.ms / timing.floor_ms
            << " times the floor\n";
  return Status::done;
}

}  // namespace

Action bench_command(Flags& flags) {
  const auto workload = std::make_shared<Workload>();
  add_workload_flags(flags, *workload);
  flags.number("--batch", workload->frames, "Frames per call; 1 by default");
  return [workload] { return bench(*workload); };
}

}  // namespace pixfuse::cli
