// See kernels/blend.hpp.
#pragma once

#include <string>

#include "cuda/launch.hpp"

namespace pixfuse::cuda {

struct Blend {
  std::string type;
  device::BlendData data;
};

/// Whether every sum of the window fits 32 bits: signed ones, unless it weighs by alpha.
bool sums_fit_word(const Linear& linear, Type type);

Blend blend_of(const Linear& linear, Type type);
Blend blend_of(const RealLinear& linear);

}  // namespace pixfuse::cuda
