// Primitives whose result at a pixel depends on that pixel alone.
#pragma once

#include <array>

#include "primitives/border.hpp"

namespace pixfuse {

/// All channels to one: `(sum of weight * sample + 2^14) >> 15`. The weights are not negative and
/// add up to 2^15; those of absent channels are 0.
struct Mix {
  static constexpr int kFractionBits = 15;
  std::array<int, kMaxChannels> weights = {};
};

/// Per channel, a `u8` mask: 255 where `(sample >= level) != invert`, else 0.
struct Compare {
  double level = 0;
  bool invert = false;
};

Pixel evaluate(const Mix& mix, const Pixel& pixel);
Pixel evaluate(const Compare& compare, const Pixel& pixel);

/// The same test for `u8` samples, with a level that is a whole number from 0 to 255.
Compare for_bytes(const Compare& compare);

}  // namespace pixfuse
