// See kernels/blend.hpp.
#pragma once

#include <string>

#include "cuda/launch.hpp"

namespace pixfuse::cuda {

struct Blend {
  std::string type;
  device::BlendData data;
};

Blend blend_of(const Linear& linear, Type type);
Blend blend_of(const RealLinear& linear);

}  // namespace pixfuse::cuda
