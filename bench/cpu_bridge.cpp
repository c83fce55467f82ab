// The public API behind C functions, so that cpu_vs_opencv.py can time pixfuse and OpenCV in one
// process, on the same arrays.
#include <hwy/targets.h>

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>

#include "cpu/cpu.hpp"
#include "pixfuse/pixfuse.hpp"

namespace {

struct Run {
  pixfuse::Format input;
  pixfuse::Prepared prepared;
};

}  // namespace

extern "C" {

/// Has an effect only before the first `bridge_prepare`.
void bridge_leave_out_avx512() { hwy::DisableTargets(HWY_AVX3); }

/// Null, after a message, if the pipeline is refused.
Run* bridge_prepare(const char* pipeline, int width, int height, int channels, int threads) {
  try {
    const pixfuse::Format input{width, height, channels};
    const pixfuse::Options options{.device = pixfuse::Device::cpu(), .threads = threads};
    return new Run{input, pixfuse::Pipeline::parse(pipeline).prepare(input, options)};
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return nullptr;
  }
}

/// `result` is a packed image, or one double for a measurement.
void bridge_run(const Run* run, const void* frame, void* result) {
  const pixfuse::ConstView input(frame, run->input);
  if (run->prepared.value_names().empty()) {
    run->prepared.run(input, {result, run->prepared.output_format()});
  } else {
    run->prepared.measure(input, {static_cast<double*>(result), 1});
  }
}

void bridge_release(const Run* run) { delete run; }

/// The instruction set and the number of threads.
const char* bridge_describe() {
  static const std::string description = pixfuse::cpu::describe_device();
  return description.c_str();
}

int bridge_threads() { return pixfuse::cpu::available_threads(); }
}
