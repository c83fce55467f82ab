// A remap along x, worked out once for a column of strips.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "cpu/region.hpp"

namespace pixfuse::cpu {

/// How to make part of a row from a row of the input. Long unbroken runs are copied, and so are
/// pixels that lie far apart. Everything else, whatever the ratio, direction or pixel size, is a
/// shuffle of one vector into another.
class ColumnMap {
 public:
  /// For the object, and what a shift needs while it is made.
  static constexpr Index kLeastBytes = 6 << 10;
  /// How much a stage keeps of the maps of its other strips.
  static constexpr Index kMostKeptBytes = 4 << 20;

  ColumnMap(const AxisMap& map, BorderRule rule, const Format& input, Span columns,
            const MoveKernels& kernels);

  /// While one is made.
  static double most_bytes(double columns, double input_columns, Index pixel_bytes);

  /// The input's columns that the part needs; at least one.
  [[nodiscard]] Span source() const { return source_; }
  /// Whether the part is those columns as they are.
  [[nodiscard]] bool is_copy() const { return is_copy_; }
  /// Pixels, counted from the first of the part, that take the fill.
  [[nodiscard]] const std::vector<Span>& fills() const { return fills_; }

  [[nodiscard]] Index bytes() const;

  /// `row` holds the columns of `source()`. Sets all but the pixels of `fills()`.
  void gather(const Byte* row, Byte* out, Index ahead = kLookAhead) const;

 private:
  /// In bytes.
  struct Copy {
    Index from;
    Index to;
    Index size;
  };

  /// The longest stretch of the shuffles that are all alike.
  struct Repeats {
    std::size_t first = 0;
    std::size_t times = 0;
    RepeatedShuffle shuffle = {};
  };

  void find_runs(const AxisMap& map, BorderRule rule, const Format& input, Span columns);
  void turn_short_runs_into_shuffles();
  void find_repeats();
  void shuffle(const Byte* row, Byte* out, Index ahead) const;

  MoveKernels kernels_;
  Index source_bytes_ = 0;
  Index part_bytes_ = 0;
  std::vector<Shuffle> shuffles_;
  Repeats repeats_;
  /// In place of all the rest, for pixels that lie far apart: the first byte of each.
  std::vector<std::int32_t> places_;
  void (*take_pixels_)(std::span<const std::int32_t> places, const Byte* row, Index ahead,
                       Byte* out) = nullptr;
  std::vector<Copy> copies_;
  std::vector<Span> fills_;
  Span source_;
  bool is_copy_ = false;
};

}  // namespace pixfuse::cpu
