// The commonest pixel programs. Steps make them here, and a back end that has a faster form of one,
// such as saturating integer arithmetic, recognises it here, whether a step or a user wrote it.
//
// Each `as_...` takes `node.as<PixelProgram>()`, and gives nothing for null.
#pragma once

#include <optional>

#include "primitives/expr.hpp"

namespace pixfuse {

/// `(v * multiplier + offset) / divisor`
struct Rescaling {
  PerChannel multiplier = {1, 1, 1, 1};
  PerChannel offset = {-0.0F, -0.0F, -0.0F, -0.0F};  ///< -0 adds nothing, even to -0.
  PerChannel divisor = {1, 1, 1, 1};
};

PixelProgram program_of(const Rescaling& rescaling, int channels);
std::optional<Rescaling> as_rescaling(const PixelProgram* program);

/// A sample `a` of the first image, and `b` of the second or a constant.
struct Combination {
  enum class Operation {
    add,             ///< These five give their result times `scale`.
    subtract,        //
    difference,      ///< The absolute one.
    multiply,        //
    divide,          //
    divide_or_zero,  ///< 0 where `b` is, as for integer images.
    mask,            ///< 0 where `b` is, else `a`.
    magnitude,       ///< `sqrt(a² + b²)`
    extrapolate,     ///< `a + scale * (a - b)`
    exceeds,         ///< 255 where `a > b - scale`, else 0. It stays the last.
  };

  Operation operation;
  float scale = 1;
  std::optional<PerChannel> constant = {};
};

/// A second image of one channel serves all those of the first.
PixelProgram program_of(const Combination& combination, int channels, int second_channels);
PixelProgram program_of(Combination::Operation operation, const Expr& b, const Expr& scale,
                        int channels);
/// Only of images whose channels pair up.
std::optional<Combination> as_combination(const PixelProgram* program);

/// Replaces each pixel that its alpha, the last channel, hides.
struct HiddenFill {
  PerChannel colour = {};  ///< Its own alpha is 0.
};

PixelProgram program_of(const HiddenFill& fill, int channels);
std::optional<HiddenFill> as_hidden_fill(const PixelProgram* program);

}  // namespace pixfuse
