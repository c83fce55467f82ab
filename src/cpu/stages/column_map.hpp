// A pass's folded geometry along x, worked out once for a column of strips.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "cpu/region.hpp"
#include "plan/addressing.hpp"

namespace pixfuse::cpu {

/// How to make part of a row from a stored row. Long unbroken runs are copied. Everything else,
/// whatever the ratio, direction or pixel size, is a byte shuffle of one block into another.
class ColumnMap {
 public:
  /// Pixels, counted from the first of the part, that take the fill with this code.
  struct Fill {
    Span pixels;
    std::int32_t code;
  };

  ColumnMap(const plan::Addressing& addressing, const Format& stored, Span columns);

  /// Returns `out`, after setting all but the pixels of `fills()`. If the part lies in `row` as it
  /// is, and is long enough for a kernel to read there, returns that place instead.
  const Byte* gather(const Byte* row, Byte* out, const Kernels& kernels) const;

  [[nodiscard]] const std::vector<Fill>& fills() const { return fills_; }

 private:
  /// In bytes.
  struct Copy {
    Index from;
    Index to;
    Index size;
  };

  class Block;

  void find_runs(const plan::Addressing& addressing, int pixel_bytes, Span columns);
  void turn_short_runs_into_shuffles(Index stored_bytes, Index part_bytes);

  std::vector<Shuffle> shuffles_;
  std::vector<Copy> copies_;
  std::vector<Fill> fills_;
  bool in_place_ = false;
};

}  // namespace pixfuse::cpu
