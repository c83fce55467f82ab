// Primitives whose result at a pixel depends on that pixel alone.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "pixfuse/format.hpp"
#include "primitives/border.hpp"
#include "primitives/number.hpp"
#include "primitives/scalar/samples.hpp"
#include "primitives/traits.hpp"

namespace pixfuse {

/// All channels to one: `(sum of weight * sample + 2^14) >> 15`. The weights are not negative and
/// add up to 2^15; those of absent channels are 0.
///
/// `f32` takes `(first + last) + middle` of the products `weight / 2^15 * sample` of its first
/// three channels, which is the same for RGB and BGR. A channel whose weight is 0 counts as 0.
struct Mix {
  static constexpr int kFractionBits = 15;
  std::array<int, kMaxChannels> weights = {};
};

/// Per channel, a `u8` mask: 255 where `(sample >= level) != invert`, else 0. For `f32`, the level
/// is rounded to that type first.
struct Compare {
  double level = 0;
  bool invert = false;
  bool level_is_given = false;  ///< By a `Summary`, for each frame and channel.
  std::optional<Number> open_level = {};

  [[nodiscard]] bool knows_level() const { return !level_is_given && !open_level; }
};

/// Each channel of the result is a copy of one of the first input's, or from `kSecond` on, of the
/// second's. They have one type.
struct Pick {
  static constexpr int kSecond = kMaxChannels;
  std::array<int, kMaxChannels> from = {};
};

Pixel evaluate(const Mix& mix, const Pixel& pixel, Type type = Type::u8);
Pixel evaluate(const Compare& compare, const Pixel& pixel, Type type = Type::u8);

/// The least float that passes the test for samples of this type.
float level_for(const Compare& compare, Type type);

Traits traits_of(const Mix& mix, const Format& input);
std::string description_of(const Mix& mix);
Traits traits_of(const Compare& compare, const Format& input);
std::string description_of(const Compare& compare);
Traits traits_of(const Pick& pick, const Format& input);
std::string description_of(const Pick& pick);

}  // namespace pixfuse
