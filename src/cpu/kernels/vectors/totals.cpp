// The terms of reductions on bytes.
#include <cstdlib>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/totals.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE i64 sum_of_lanes(Vector<std::uint64_t> lanes) {
  return static_cast<i64>(hn::GetLane(hn::SumOfLanes(Tag<std::uint64_t>(), lanes)));
}

/// In 64 bits, since AVX-512 adds narrower lanes up as `int`, which may overflow.
HWY_INLINE i64 sum_of_lanes(Vector<u32> lanes) {
  const auto pairs = as<std::uint64_t>(lanes);
  const auto lower = hn::And(pairs, splat<std::uint64_t>(0xFFFF'FFFF));
  return sum_of_lanes(hn::Add(lower, hn::ShiftRight<32>(pairs)));
}

i64 distance(const Byte* a, const Byte* b, Index count) {
  if (count < kLanes<Byte>) {
    i64 sum = 0;
    for (Index i = 0; i < count; ++i) sum += std::abs(a[i] - b[i]);
    return sum;
  }
  const Index last = count - kLanes<Byte>;
  auto sums = splat<std::uint64_t>(0);
  Index i = 0;
  for (; i < last; i += kLanes<Byte>)
    sums = hn::Add(sums, distances(load<Byte>(a + i), load<Byte>(b + i)));
  const auto counted = hn::FirstN(Tag<Byte>(), i - last);
  const auto end = load<Byte>(a + last);
  sums = hn::Add(sums, distances(end, hn::IfThenElse(counted, end, load<Byte>(b + last))));
  return sum_of_lanes(sums);
}

Moments<u8> moments_of(const Byte* in, Index count) {
  auto sums = splat<std::uint64_t>(0);
  auto squares = splat<u32>(0);  // holds those of `kMostTerms` bytes
  auto least = splat<Byte>(255);
  auto greatest = splat<Byte>(0);
  Index i = 0;
  for (; i + kLanes<Byte> <= count; i += kLanes<Byte>) {
    look_ahead(in + i);
    const auto samples = in_register(load<Byte>(in + i));
    const auto even = as<std::int16_t>(hn::And(as<u16>(samples), splat<u16>(255)));
    const auto odd = as<std::int16_t>(hn::ShiftRight<8>(as<u16>(samples)));
    sums = hn::Add(sums, hn::SumsOf8(samples));
    squares =
        hn::Add(squares, as<u32>(hn::Add(multiply_pairs(even, even), multiply_pairs(odd, odd))));
    least = hn::Min(least, samples);
    greatest = hn::Max(greatest, samples);
  }
  std::array<Byte, kLanes<Byte>> lows{};
  std::array<Byte, kLanes<Byte>> highs{};
  store(least, lows.data());
  store(greatest, highs.data());
  Moments<u8> all{sum_of_lanes(sums), sum_of_lanes(squares), std::ranges::min(lows),
                  std::ranges::max(highs)};
  for (; i < count; ++i) {
    const u32 sample = in[i];
    all = {all.sum + sample, all.squares + i64{sample} * sample, std::min(all.least_key, sample),
           std::max(all.greatest_key, sample)};
  }
  return all;
}

}  // namespace

void add_total_vectors(Kernels& kernels) {
  kernels.get<TotalKernels<u8>>().distance = distance;
  kernels.get<TotalKernels<u8>>().gray_moments = moments_of;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
