// Compiles the kernels for each instruction set: Highway includes this file again for every one.

// The sets between these would add to the build and gain little.
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR)
// The kernels need whole blocks, so the last resort is emulated vectors rather than single lanes.
// Highway avoids those with GCC before 12.3, whose vectoriser can spoil them; the build turns it
// off.
#define HWY_BROKEN_EMU128 0

#include "cpu/kernels/kernels.hpp"

#include <vector>

#include "cpu/kernels/wide_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/points-inl.hpp"
#include "cpu/kernels/windows-inl.hpp"

namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

Kernels table() {
  return {.instruction_set = hwy::TargetName(HWY_TARGET),
          .copy = copy,
          .shuffle = shuffle,
          .mix = mix,
          .compare = compare,
          .least = least,
          .greatest = greatest,
          .pair_bytes = pair<Byte, Pair>,
          .pair_sums = pair<std::uint16_t, Pair>,
          .pair_as_bytes = pair<Byte, BytePair>,
          .weigh_pairs = weigh_pairs,
          .weigh_byte_pairs = weigh_byte_pairs,
          .add_widened = add<std::uint16_t, std::uint32_t>,
          .distance = distance,
          .sums16 = sum_kernels<std::uint16_t>(),
          .sums32 = sum_kernels<std::uint32_t>(),
          .sums64 = wide_sum_kernels()};
}

}  // namespace
}  // namespace pixfuse::cpu::HWY_NAMESPACE

#if HWY_ONCE

namespace pixfuse::cpu {
namespace {

std::vector<Kernels> find_supported() {
  const std::int64_t optional = hwy::SupportedTargets() & ~HWY_STATIC_TARGET;
  std::vector<Kernels> found;
  const auto consider = [&](std::int64_t target, Kernels (*table)()) {
    if (table != nullptr && (optional & target) != 0) found.push_back(table());
  };
  consider(HWY_AVX3, HWY_CHOOSE_AVX3(table));
  consider(HWY_AVX2, HWY_CHOOSE_AVX2(table));
  consider(HWY_SSSE3, HWY_CHOOSE_SSSE3(table));
  consider(HWY_NEON, HWY_CHOOSE_NEON(table));
  found.push_back(HWY_STATIC_DISPATCH(table)());
  return found;
}

}  // namespace

std::span<const Kernels> supported_kernels() {
  // Never destroyed: other threads may still be running when the process exits.
  static const auto* const supported = new std::vector(find_supported());
  return *supported;
}

}  // namespace pixfuse::cpu

#endif
