// The primitives that move whole samples.
#pragma once

#include <cstdint>
#include <string>

#include "core/numbers.hpp"
#include "primitives/border.hpp"
#include "primitives/traits.hpp"

namespace pixfuse {

/// Result index `i` reads source index `floor((i * step + start) / divisor)`.
struct AxisMap {
  std::int64_t size = 0;  ///< Of the result.
  std::int64_t step = 1;
  std::int64_t start = 0;
  std::int64_t divisor = 1;

  [[nodiscard]] constexpr std::int64_t source(std::int64_t index) const {
    const std::int64_t position = index * step + start;
    return divisor == 1 ? position : floor_div(position, divisor);
  }
};

/// Each axis on its own.
struct Remap {
  AxisMap x;
  AxisMap y;
  Border border;  ///< For source indices outside the image. Never `shrink`.
};

/// Takes planes to interleaved channels, or back.
struct Replane {};

Traits traits_of(const Remap& remap, const Format& input);
std::string description_of(const Remap& remap);
Traits traits_of(const Replane& replane, const Format& input);
std::string description_of(const Replane& replane);

}  // namespace pixfuse
