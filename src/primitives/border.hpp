// What lies outside an image.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/limits.hpp"

namespace pixfuse {

/// A value per channel, in the image's own units. A double holds any sample exactly.
using Pixel = std::array<double, kMaxChannels>;

enum class BorderRule {
  mirror,     ///< `cb|abc`
  symmetric,  ///< `ba|abc`
  replicate,  ///< `aa|abc`
  wrap,       ///< `bc|abc`
  constant,   ///< The fill.
  shrink,     ///< Nothing: a window uses only the pixels inside.
};

struct Border {
  BorderRule rule = BorderRule::mirror;
  Pixel fill = {};
};

/// `resolve`, for an index that is outside.
std::optional<std::int64_t> resolve_outside(BorderRule rule, std::int64_t index, std::int64_t size);

/// The index in `[0, size)` that stands for `index`, however far outside it is. Nothing if it is
/// outside and the rule is `constant` or `shrink`.
inline std::optional<std::int64_t> resolve(BorderRule rule, std::int64_t index, std::int64_t size) {
  if (index >= 0 && index < size) return index;
  return resolve_outside(rule, index, size);
}

std::string_view to_string(BorderRule rule);

}  // namespace pixfuse
