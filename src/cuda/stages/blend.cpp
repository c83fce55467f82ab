#include "cuda/stages/blend.hpp"

#include <bit>
#include <cstdint>
#include <utility>

#include "primitives/types.hpp"

namespace pixfuse::cuda {
namespace {

Blend blend_of(const auto& linear, Type type, const char* division) {
  if (linear.border.rule == BorderRule::shrink) division = "by_count";
  Blend blend{instance("Blend", to_string(type), literal(linear.weigh_alpha),
                       concat("Division::", division)),
              {}};
  blend.data.left = linear.reach.left;
  blend.data.top = linear.reach.top;
  blend.data.right = linear.reach.right;
  blend.data.bottom = linear.reach.bottom;
  return blend;
}

}  // namespace

bool sums_fit_word(const Linear& linear, Type type) {
  const auto [least, greatest] = sum_range(linear, white(type));
  if (linear.weigh_alpha) return greatest <= UINT32_MAX / white(type);
  return std::in_range<int>(least) && std::in_range<int>(greatest);
}

Blend blend_of(const Linear& linear, Type type) {
  const auto divisor = static_cast<std::uint64_t>(linear.divisor);
  const SumRange sums = sum_range(linear, white(type));
  const bool stays_in_range = sums.least >= 0 && linear.bias >= 0 &&
                              (sums.greatest + linear.bias) / linear.divisor <= white(type);
  const char* shift = stays_in_range && divisor == std::uint64_t{1} << 32 ? "high_word" : "shift";
  Blend blend = blend_of(linear, type, std::has_single_bit(divisor) ? shift : "divide");
  blend.data.bias = linear.bias;
  blend.data.divisor = linear.divisor;
  blend.data.shift = std::countr_zero(divisor);
  blend.data.absolute = linear.absolute ? 1 : 0;
  return blend;
}

Blend blend_of(const RealLinear& linear) {
  Blend blend = blend_of(linear, Type::f32, linear.divisor == 1 ? "shift" : "divide");
  blend.data.real_divisor = linear.divisor;
  blend.data.offset = linear.offset;
  return blend;
}

}  // namespace pixfuse::cuda
