#include "primitives/remap.hpp"

#include "core/fail.hpp"

namespace pixfuse {
namespace {

AxisMotion motion_along(const AxisMap& map) {
  if (map.divisor != 1) return AxisMotion::stretching(map.step, map.divisor);
  const auto step = static_cast<double>(map.step);
  return {1 / step, static_cast<double>(-map.start) / step};
}

bool only_shifts(const AxisMap& map, std::int64_t size) {
  return map.size == size && map.step == 1 && map.divisor == 1;
}

}  // namespace

Traits traits_of(const Remap& remap, const Format& input) {
  std::optional<Shift> shift;
  if (only_shifts(remap.x, input.width) && only_shifts(remap.y, input.height))
    shift = {remap.x.start, remap.y.start, remap.border.rule};
  return Traits::gather(with_size(input, remap.x.size, remap.y.size), Effect::moved,
                        matrix_of(motion_along(remap.x), motion_along(remap.y)), shift);
}

std::string description_of(const Remap& remap) {
  return concat("remap: whole pixels to ", remap.x.size, 'x', remap.y.size);
}

Traits traits_of(const Replane& /*replane*/, const Format& input) {
  Format result = input;
  result.planar = !input.planar;
  return Traits::storage(result);
}

std::string description_of(const Replane& /*replane*/) {
  return "remap: between planes and interleaved channels";
}

}  // namespace pixfuse
