// The CPU executor behind C functions, so that cpu_vs_opencv.py can time pixfuse and OpenCV in one
// process, on the same arrays.
#include <hwy/targets.h>

#include <exception>
#include <iostream>
#include <memory>
#include <string>

#include "cpu/cpu.hpp"
#include "pixfuse/threads.hpp"
#include "steps/parser.hpp"

namespace {

struct Run {
  pixfuse::Graph graph;
  std::unique_ptr<pixfuse::Executor> executor;
  int threads;
};

}  // namespace

extern "C" {

/// Has an effect only before the first `bridge_prepare`.
void bridge_leave_out_avx512() { hwy::DisableTargets(HWY_AVX3); }

/// `$other` is an image like the input. Null, after a message, if the pipeline is refused.
Run* bridge_prepare(const char* pipeline, int width, int height, int channels, int type,
                    int threads) {
  try {
    const pixfuse::Format input{width, height, channels, static_cast<pixfuse::Type>(type)};
    const pixfuse::Graph graph =
        pixfuse::steps::parse(pipeline).bound({{"other", input}}).lower(input);
    return new Run{graph, pixfuse::cpu::prepare(graph), threads};
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return nullptr;
  }
}

/// `result` is a packed image, or the doubles of a measurement.
void bridge_run(const Run* run, const void* frame, const void* other, void* result) {
  const pixfuse::ConstView operand(other, run->graph.input());
  const pixfuse::View output(result, run->graph.storage_of(run->graph.results().front()));
  run->executor->run({.input = {frame, run->graph.input()},
                      .outputs = {&output, 1},
                      .threads = run->threads,
                      .operands = {&operand, 1}});
}

void bridge_release(const Run* run) { delete run; }

/// The instruction set and the number of threads.
const char* bridge_describe() {
  static const std::string description = pixfuse::cpu::describe_device();
  return description.c_str();
}

int bridge_threads() { return pixfuse::available_threads(); }
}
