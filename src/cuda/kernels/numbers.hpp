// Numbers that each run gives, and that may lie in device memory.
#pragma once

#include "cuda/kernels/hardware.hpp"

namespace pixfuse::cuda::device {

PIXFUSE_INLINE double number_at(const u8* place, NumberKind type) {
  switch (type) {
    case NumberKind::f32: return *reinterpret_cast<const float*>(place);
    case NumberKind::f64: return *reinterpret_cast<const double*>(place);
    case NumberKind::i32: return *reinterpret_cast<const int*>(place);
    default: return static_cast<double>(*reinterpret_cast<const i64*>(place));
  }
}

struct FrameNumber : NumberData {
  /// For this block's frame. It may be anything, NaN too.
  PIXFUSE_INLINE double value() const {
    const auto of = [](const NumberTerm& term) {
      return number_at(term.data + grid_z() * term.pitch, term.type);
    };
    double number = constant;
    if (plus.data != nullptr) number += of(plus);
    if (minus.data != nullptr) number -= of(minus);
    return number;
  }
};

}  // namespace pixfuse::cuda::device
