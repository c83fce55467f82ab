#include "primitives/point.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/fail.hpp"

namespace pixfuse {
namespace {

constexpr int kIntegerPointCost = 4;

}  // namespace

Pixel evaluate(const Mix& mix, const Pixel& pixel, Type type) {
  if (type == Type::f32) {
    const auto term = [&](int c) {
      const float weight = static_cast<float>(mix.weights[c]) / (1 << Mix::kFractionBits);
      return weight == 0 ? 0 : weight * static_cast<float>(pixel[c]);
    };
    return {(term(0) + term(2)) + term(1)};
  }
  std::int64_t sum = std::int64_t{1} << (Mix::kFractionBits - 1);
  for (int c = 0; c < kMaxChannels; ++c)
    sum += mix.weights[c] * static_cast<std::int64_t>(pixel[c]);
  return {static_cast<double>(sum >> Mix::kFractionBits)};
}

Pixel evaluate(const Compare& compare, const Pixel& pixel, Type type) {
  Pixel mask{};
  for (int c = 0; c < kMaxChannels; ++c) {
    mask[c] = (pixel[c] >= level_for(compare, type)) != compare.invert ? 255 : 0;
  }
  return mask;
}

float level_for(const Compare& compare, Type type) {
  return scalar::least_to_reach(compare.level, type == Type::f32);
}

Traits traits_of(const Mix& /*mix*/, const Format& input) {
  return Traits::point({input.width, input.height, 1, input.type}, Effect::averaged,
                       kIntegerPointCost, /*uses_position=*/false);
}

std::string description_of(const Mix& /*mix*/) { return "point: mix the channels into one"; }

Traits traits_of(const Compare& /*compare*/, const Format& input) {
  return Traits::point(with_type(input, Type::u8), Effect::compared, kIntegerPointCost,
                       /*uses_position=*/false);
}

std::string description_of(const Compare& compare) {
  return concat("point: mask of samples ", compare.invert ? "< " : ">= ",
                compare.knows_level() ? concat(compare.level) : "the frame's level");
}

Traits traits_of(const Pick& /*pick*/, const Format& input) {
  return Traits::point(input, Effect::moved, kIntegerPointCost, /*uses_position=*/false);
}

std::string description_of(const Pick& /*pick*/) { return "point: pick channels"; }

}  // namespace pixfuse
