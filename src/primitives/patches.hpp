// Lays an image out as a vision transformer takes it.
#pragma once

#include <string>

#include "primitives/scalar/patching.hpp"
#include "primitives/traits.hpp"

namespace pixfuse {

/// The input's sides are multiples of `size * merge`. The result has one channel, of any type.
struct Patches : scalar::Patching {};

inline Traits traits_of(const Patches& patches, const Format& input) {
  const std::int64_t area = std::int64_t{patches.size} * patches.size;
  const Format result{area * patches.repeat * input.channels, input.width * input.height / area, 1,
                      input.type};
  return Traits::gather(result, Effect::moved, /*motion=*/std::nullopt, /*shift=*/std::nullopt)
      .from_memory();
}

inline std::string description_of(const Patches& /*patches*/) {
  return "remap: a row for each patch";
}

}  // namespace pixfuse
