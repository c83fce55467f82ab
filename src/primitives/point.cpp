#include "primitives/point.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace pixfuse {

Pixel evaluate(const Mix& mix, const Pixel& pixel) {
  std::int64_t sum = std::int64_t{1} << (Mix::kFractionBits - 1);
  for (int c = 0; c < kMaxChannels; ++c)
    sum += mix.weights[c] * static_cast<std::int64_t>(pixel[c]);
  return {static_cast<double>(sum >> Mix::kFractionBits)};
}

Pixel evaluate(const Compare& compare, const Pixel& pixel) {
  Pixel mask{};
  for (int c = 0; c < kMaxChannels; ++c) {
    mask[c] = (pixel[c] >= compare.level) != compare.invert ? 255 : 0;
  }
  return mask;
}

Compare for_bytes(const Compare& compare) {
  if (compare.level > 255) return {0, !compare.invert};  // "never" is the inverse of "always"
  return {std::max(0.0, std::ceil(compare.level)), compare.invert};
}

}  // namespace pixfuse
