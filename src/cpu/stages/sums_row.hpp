// The end of every linear window: from exact sums to samples.
#pragma once

#include <algorithm>

#include "cpu/region.hpp"
#include "cpu/stages/buffer.hpp"

namespace pixfuse::cpu {

/// Whether a window can be worked out in `Sum`.
template <class Sum>
bool fits(const Linear& linear) {
  return Division<Sum>::serves(sum_range(linear, 255), linear.bias, linear.divisor);
}

/// A row of finished sums, and their division.
template <class Sum>
class SumsRow {
 public:
  /// The sums will fall short of the true ones by `shortfall`.
  SumsRow(const plan::Operation& operation, const Kernels& kernels, std::int64_t shortfall = 0)
      : divide_(kernels.sums<Sum>().divide),
        footprint_(operation),
        channels_(operation.input.channels) {
    const auto& linear = std::get<Linear>(operation.primitive);
    division_ = Division<Sum>::by(linear.divisor, linear.bias + shortfall);
    shrinks_ = linear.border.rule == BorderRule::shrink;
  }

  void start(Span columns) {
    columns_ = columns;
    sums_.reserve(samples());
  }

  [[nodiscard]] Sum* data() const { return sums_.data(); }
  [[nodiscard]] Index samples() const { return columns_.size() * channels_; }

  void divide(Index y, Byte* out) const {
    if (shrinks_) return average_inside(y, out);
    divide_(data(), division_, out, samples());
  }

 private:
  static Index count_inside(const WindowAxis& axis, Index index) {
    return axis.needed({index, index + 1}).size();
  }

  /// Divides the row as if no window crossed a side of the image, then mends those that do.
  void average_inside(Index y, Byte* out) const {
    const WindowAxis& across = footprint_.x;
    const Index rows = count_inside(footprint_.y, y);
    const Index usual = rows * across.side();
    divide_(data(), Division<Sum>::by(usual, usual / 2), out, samples());

    const Index left_end = std::clamp<Index>(across.before, columns_.begin, columns_.end);
    const Index right_begin = std::max(across.image_size - across.after, left_end);
    for (const Span edge : {Span{columns_.begin, left_end}, Span{right_begin, columns_.end}}) {
      for (Index x = edge.begin; x < edge.end; ++x) {
        const auto count = static_cast<Sum>(rows * count_inside(across, x));
        const Index first = (x - columns_.begin) * channels_;
        for (Index i = first; i < first + channels_; ++i) {
          out[i] = static_cast<Byte>((data()[i] + count / 2) / count);
        }
      }
    }
  }

  decltype(SumKernels<Sum>::divide) divide_;
  Footprint footprint_;
  int channels_;
  Division<Sum> division_;
  bool shrinks_ = false;
  Span columns_;
  Buffer<Sum> sums_;
};

}  // namespace pixfuse::cpu
