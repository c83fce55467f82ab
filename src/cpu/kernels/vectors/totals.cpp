// The terms of reductions that the compiler vectorises badly.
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

HWY_INLINE f64 sum_of_lanes(Vector<f64> lanes) {
  return hn::GetLane(hn::SumOfLanes(Tag<f64>(), lanes));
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

HWY_INLINE u32 greatest_lane(Vector<u32> lanes) {
  return hn::GetLane(hn::MaxOfLanes(Tag<u32>(), lanes));
}

/// Each four bytes bring their greatest to the top of a 32-bit lane.
HWY_INLINE u32 greatest_lane(Vector<Byte> bytes) {
  bytes = hn::Max(bytes, as<Byte>(hn::ShiftLeft<8>(as<u32>(bytes))));
  bytes = hn::Max(bytes, as<Byte>(hn::ShiftLeft<16>(as<u32>(bytes))));
  return greatest_lane(as<u32>(bytes)) >> 24;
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
  Moments<u8> all{sum_of_lanes(sums), sum_of_lanes(squares), 255 - greatest_lane(hn::Not(least)),
                  greatest_lane(greatest)};
  for (; i < count; ++i) {
    const u32 sample = in[i];
    all = {all.sum + sample, all.squares + i64{sample} * sample, std::min(all.least_key, sample),
           std::max(all.greatest_key, sample)};
  }
  return all;
}

Moments<f32> real_moments_of(const f32* in, Index count) {
  auto sums = splat<f64>(0);
  auto squares = splat<f64>(0);
  auto least = splat<u32>(~0U);
  auto greatest = splat<u32>(0);
  Index i = 0;
  for (; i + kLanes<f32> <= count; i += kLanes<f32>) {
    look_ahead(in + i);
    const auto first = load<f64>(in + i);
    const auto second = load<f64>(in + i + kLanes<f64>);
    sums = hn::Add(sums, hn::Add(first, second));
    squares = hn::Add(squares, hn::Add(hn::Mul(first, first), hn::Mul(second, second)));
    // As `scalar::rank_key`.
    const auto bits = load<u32>(in + i);
    const auto negative = as<u32>(hn::ShiftRight<31>(as<std::int32_t>(bits)));
    const auto is_nan = hn::RebindMask(Tag<u32>(), hn::IsNaN(as<f32>(bits)));
    const auto keys = hn::Or(hn::Xor(bits, hn::Or(negative, splat<u32>(scalar::kSignBit))),
                             hn::VecFromMask(Tag<u32>(), is_nan));
    least = hn::Min(least, keys);
    greatest = hn::Max(greatest, keys);
  }
  Moments<f32> all{sum_of_lanes(sums), sum_of_lanes(squares), ~greatest_lane(hn::Not(least)),
                   greatest_lane(greatest)};
  for (; i < count; ++i) {
    const f64 sample = in[i];
    const u32 key = scalar::rank_key(in[i]);
    all = {all.sum + sample, all.squares + sample * sample, std::min(all.least_key, key),
           std::max(all.greatest_key, key)};
  }
  return all;
}

/// These give `x² + y²`, with neighbouring lanes added up as far as it takes to fill 64 bits.
HWY_INLINE Vector<std::uint64_t> squared_length(Vector<std::int16_t> x, Vector<std::int16_t> y) {
  const auto pairs = as<std::uint64_t>(hn::Add(multiply_pairs(x, x), multiply_pairs(y, y)));
  return hn::Add(hn::And(pairs, splat<std::uint64_t>(0xFFFF'FFFF)), hn::ShiftRight<32>(pairs));
}

HWY_INLINE Vector<std::uint64_t> squared_length(Vector<std::int32_t> x, Vector<std::int32_t> y) {
  const auto squares = [](Vector<std::int32_t> even) PIXFUSE_INLINE_LAMBDA {
    const auto odd = as<std::int32_t>(hn::ShiftRight<32>(as<std::uint64_t>(even)));
    return as<std::uint64_t>(hn::Add(hn::MulEven(even, even), hn::MulEven(odd, odd)));
  };
  return hn::Add(squares(x), squares(y));
}

HWY_INLINE Vector<f64> squared_length(Vector<f64> x, Vector<f64> y) {
  return hn::Add(hn::Mul(x, x), hn::Mul(y, y));
}

/// `Lane` holds a Sobel derivative of `T`. The operations are in the order of `scalar::add_terms`.
template <class T, class Lane>
void add_sobel_energy(scalar::Term /*term*/, const Neighbours<T>& first, Subtotal<T>* total,
                      Index count) {
  if (count < kLanes<Lane>) {
    for (Index i = 0; i < count; ++i)
      scalar::add_terms<scalar::Term::sobel_energy>(Neighbours<T>{first.rows, first.x + i}, total);
    return;
  }
  const std::array rows{first.rows[0] + first.x, first.rows[1] + first.x, first.rows[2] + first.x};
  // Of the vector at `i`, with its lanes passed through `pick`.
  const auto energy = [&](Index i, auto pick) PIXFUSE_INLINE_LAMBDA {
    const auto at = [&](int dx, int dy)
                        PIXFUSE_INLINE_LAMBDA { return load<Lane>(rows[1 + dy] + i + dx); };
    const auto smoothed = [](Vector<Lane> a, Vector<Lane> b, Vector<Lane> c) PIXFUSE_INLINE_LAMBDA {
      return hn::Add(hn::Add(a, hn::Add(b, b)), c);
    };
    const auto slope = [&](int dy) PIXFUSE_INLINE_LAMBDA { return hn::Sub(at(1, dy), at(-1, dy)); };
    const auto weight = [&](int dy) PIXFUSE_INLINE_LAMBDA {
      return smoothed(at(-1, dy), at(0, dy), at(1, dy));
    };
    return squared_length(pick(smoothed(slope(-1), slope(0), slope(1))),
                          pick(hn::Sub(weight(1), weight(-1))));
  };
  // The last vector steps back to end with the run, and leaves out what the others count.
  const Index last = count - kLanes<Lane>;
  const auto counted = hn::FirstN(Tag<Lane>(), -last & (kLanes<Lane> - 1));
  auto sums = energy(last, [&](Vector<Lane> lanes) PIXFUSE_INLINE_LAMBDA {
    return hn::IfThenZeroElse(counted, lanes);
  });
  for (Index i = 0; i < last; i += kLanes<Lane>)
    sums = hn::Add(sums, energy(i, [](Vector<Lane> lanes) PIXFUSE_INLINE_LAMBDA { return lanes; }));
  *total += sum_of_lanes(sums);
}

}  // namespace

void add_total_vectors(Kernels& kernels) {
  kernels.get<TotalKernels<u8>>().distance = distance;
  kernels.get<TotalKernels<u8>>().gray_moments = moments_of;
  kernels.get<TotalKernels<f32>>().gray_moments = real_moments_of;
  kernels.get<TotalKernels<u8>>().add_sobel_energy = add_sobel_energy<u8, std::int16_t>;
  kernels.get<TotalKernels<u16>>().add_sobel_energy = add_sobel_energy<u16, std::int32_t>;
  kernels.get<TotalKernels<f32>>().add_sobel_energy = add_sobel_energy<f32, f64>;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
