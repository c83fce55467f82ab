#include "cuda/stages/blend.hpp"

#include <bit>

namespace pixfuse::cuda {
namespace {

Blend blend_of(const auto& linear, Type type, bool shifts) {
  const char* division = linear.border.rule == BorderRule::shrink ? "Division::by_count"
                         : shifts                                 ? "Division::shift"
                                                                  : "Division::divide";
  Blend blend{instance("Blend", to_string(type), literal(linear.weigh_alpha), division), {}};
  blend.data.left = linear.reach.left;
  blend.data.top = linear.reach.top;
  blend.data.right = linear.reach.right;
  blend.data.bottom = linear.reach.bottom;
  return blend;
}

}  // namespace

Blend blend_of(const Linear& linear, Type type) {
  const auto divisor = static_cast<std::uint64_t>(linear.divisor);
  Blend blend = blend_of(linear, type, std::has_single_bit(divisor));
  blend.data.bias = linear.bias;
  blend.data.divisor = linear.divisor;
  blend.data.shift = std::countr_zero(divisor);
  blend.data.absolute = linear.absolute ? 1 : 0;
  return blend;
}

Blend blend_of(const RealLinear& linear) {
  Blend blend = blend_of(linear, Type::f32, linear.divisor == 1);
  blend.data.real_divisor = linear.divisor;
  blend.data.offset = linear.offset;
  return blend;
}

}  // namespace pixfuse::cuda
