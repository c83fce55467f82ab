#pragma once

#include "cpu/kernels/numbers.hpp"
#include "primitives/window.hpp"

namespace pixfuse::cpu {

/// The fastest kind of number that holds every sum of a window on samples of this type.
Number sum_number(const Linear& linear, Type type);

}  // namespace pixfuse::cpu
