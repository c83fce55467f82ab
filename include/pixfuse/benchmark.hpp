#pragma once

#include <cstdint>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {

struct Timing {
  Device device;
  int kernels = 0;      ///< Passes over the image per call.
  double ms = 0;        ///< The median per call, with the data already on the device.
  double floor_ms = 0;  ///< Input plus output bytes, at the rate of a large copy in the same run.
};

/// Times a pipeline on `frames` packed frames of random pixels. With no device named, it takes a
/// GPU if there is one.
Timing benchmark(const Pipeline& pipeline, const Format& input, std::int64_t frames = 1,
                 const Options& options = {});

}  // namespace pixfuse
