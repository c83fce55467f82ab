#include "primitives/point.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace pixfuse {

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
  return static_cast<float>(type == Type::f32 ? compare.level : std::ceil(compare.level));
}

Compare for_bytes(const Compare& compare) {
  if (compare.level > 255) return {0, !compare.invert};  // "never" is the inverse of "always"
  return {std::max(0.0, std::ceil(compare.level)), compare.invert};
}

}  // namespace pixfuse
