// One frame, and each kind of primitive as a plain function of frames.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/interrupt.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::reference {

using Index = std::int64_t;

/// A number for each sample of an image.
template <class Number>
class Grid {
 public:
  Grid() = default;

  /// Sets each to `value(x, y, channel)`.
  template <class Value>
  Grid(const Format& format, Value value) : format_(format) {
    numbers_.reserve(format.width * format.height * format.channels);
    for (Index y = 0; y < format.height; ++y) {
      for (Index x = 0; x < format.width; ++x) {
        if (x % 64 == 0) stop_if_interrupted();
        for (int c = 0; c < format.channels; ++c) {
          numbers_.push_back(static_cast<Number>(value(x, y, c)));
        }
      }
    }
  }

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] int last_channel() const { return format_.channels - 1; }

  [[nodiscard]] Number at(Index x, Index y, int c) const {
    return numbers_[(y * format_.width + x) * format_.channels + c];
  }

  /// At any position, or nothing where the rule supplies none.
  [[nodiscard]] std::optional<Number> at(Index x, Index y, int c, BorderRule rule) const {
    const auto column = resolve(rule, x, format_.width);
    const auto row = resolve(rule, y, format_.height);
    if (!column || !row) return std::nullopt;
    return at(*column, *row, c);
  }

  /// With the fill, or for `shrink` with 0.
  [[nodiscard]] Number at(Index x, Index y, int c, const Border& border) const {
    const double fill = border.rule == BorderRule::constant ? border.fill[c] : 0;
    return at(x, y, c, border.rule).value_or(static_cast<Number>(fill));
  }

 private:
  Format format_;
  std::vector<Number> numbers_;
};

/// A float holds a sample of any type exactly; for `f16` and `bf16` it holds the bits, as a number.
using Frame = Grid<float>;

/// A sample as a weighted sum takes it: times alpha, if it is a colour that alpha weighs.
template <class Number>
Number term_at(const Frame& in, Index x, Index y, int c, const Border& border, bool weigh_alpha) {
  const auto sample = static_cast<Number>(in.at(x, y, c, border));
  if (!weigh_alpha || c == in.last_channel()) return sample;
  const auto alpha = static_cast<Number>(in.at(x, y, in.last_channel(), border));
  return alpha == 0 ? 0 : sample * alpha;
}

/// What `scalar::to_sample` gives, as a frame holds it.
float rounded(float value, Type type);

struct Inputs {
  const Frame& first;
  const Frame* second;
  const double* given;
  const Format& output;
  std::span<const Frame* const> images;  ///< The first, the second, and any more.
};

#define PIXFUSE_DECLARE(Kind) Frame compute(const Kind& primitive, const Inputs& in);
PIXFUSE_FOR_EACH_PRIMITIVE(PIXFUSE_DECLARE)
#undef PIXFUSE_DECLARE

/// `extremes` are those of the second input, if there is one.
std::vector<scalar::Total> totals_of(const Reduce& reduce, const Frame& in,
                                     const scalar::Total* extremes);

}  // namespace pixfuse::reference
