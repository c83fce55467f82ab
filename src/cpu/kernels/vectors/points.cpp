// Kernels that move, map or compare single samples.
#include <cstdlib>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/points.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

void copy(const Byte* in, Byte* out, Index count) {
  for_each_vector<Byte>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    look_ahead(in + i);
    look_ahead(out + i);
    store(load<Byte>(in + i), out + i);
  });
}

void shuffle(std::span<const Shuffle> shuffles, const Byte* row, Index ahead, Byte* out) {
  const hn::FixedTag<Byte, Shuffle::kBytes> block;
  const auto apply = [&](const Shuffle& each) PIXFUSE_INLINE_LAMBDA {
    const auto picks = hn::LoadU(block, each.picks.data());
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(block, row + each.from), picks), block,
               out + each.to);
  };
  // Four blocks mostly share a cache line, or two of the source if it shrinks.
  std::size_t i = 0;
  for (; i + 4 <= shuffles.size(); i += 4) {
    fetch(row + shuffles[i].from, ahead);
    fetch(row + shuffles[i + 2].from, ahead);
    look_ahead(out + shuffles[i].to);
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k) apply(shuffles[i + k]);
  }
  for (; i < shuffles.size(); ++i) apply(shuffles[i]);
}

void repeat_shuffle(const RepeatedShuffle& shuffle, const Byte* first, const Byte* second,
                    Byte* out, Index times) {
  const hn::FixedTag<Byte, Shuffle::kBytes> block;
  const auto [picks, in_step, out_step] = shuffle;
  const auto first_picks = hn::LoadU(block, picks[0].data());
  const auto second_picks = hn::LoadU(block, picks[1].data());
  for (; times > 0; --times, first += in_step[0], out += out_step) {
    look_ahead(first);
    look_ahead(out);
    auto bytes = hn::TableLookupBytesOr0(hn::LoadU(block, first), first_picks);
    if (second != nullptr) {
      bytes = hn::Or(bytes, hn::TableLookupBytesOr0(hn::LoadU(block, second), second_picks));
      second += in_step[1];
    }
    hn::StoreU(bytes, block, out);
  }
}

/// The planes lie in an image however short they are, so a short run is touched exactly too.
template <class T>
void split(const T* in, int channels, T* const* planes, Index count) {
  if (count < kLanes<T> || channels < 3) {
    for (int c = 0; c < channels; ++c) {
      for (Index i = 0; i < count; ++i) planes[c][i] = in[i * channels + c];
    }
    return;
  }
  std::array<T*, kMaxChannels> to{};
  std::copy_n(planes, channels, to.begin());
  for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    Vector<T> parts[kMaxChannels];
    if (channels == 3) {
      hn::LoadInterleaved3(Tag<T>(), in + 3 * i, parts[0], parts[1], parts[2]);
    } else {
      hn::LoadInterleaved4(Tag<T>(), in + 4 * i, parts[0], parts[1], parts[2], parts[3]);
      store(parts[3], to[3] + i);
    }
    HWY_UNROLL(3)
    for (int c = 0; c < 3; ++c) store(parts[c], to[c] + i);
    for (int c = 0; c < channels; ++c) {
      look_ahead(in + channels * i + c * kLanes<T>);
      look_ahead(to[c] + i);
    }
  });
}

/// Takes a block that starts with four pixels to the pairs (`first`, `first + 1`) of their
/// channels. An absent channel picks a neighbour's sample, and has no weight.
HWY_INLINE Vector<Byte> channel_pair_picks(int channels, int first) {
  constexpr u32 kHighBytesZero = 0x8000'8000;
  HWY_ALIGN std::array<u32, 4> picks{};
  for (int pixel = 0; pixel < 4; ++pixel) {
    const u32 at = pixel * channels + first;
    picks[pixel] = kHighBytesZero | at | (at + 1) << 16;
  }
  return as<Byte>(hn::LoadDup128(Tag<u32>(), picks.data()));
}

/// Negated, because a weight may be 2^15, and 16 signed bits hold only its negative.
HWY_INLINE Vector<std::int16_t> negated_weight_pair(const Mix& mix, int first) {
  return as<std::int16_t>(splat(pair_of<Pair>(-mix.weights[first], -mix.weights[first + 1])));
}

/// A vector of results is made in quarters, with a pixel to each 32-bit lane. Each quarter loads a
/// whole vector, and deals four pixels to each block; the last loads early, so as not to overshoot.
template <int kChannels>
void mix_channels(const Byte* in, const Mix& mix, Byte* out, Index count) {
  constexpr int kLastLane = kLanes<std::int32_t> - 1;
  constexpr int kEarlyLanes = kBlocks * (4 - kChannels);
  const LaneOrder deal([](int lane) { return lane / 4 * kChannels + lane % 4; });
  const LaneOrder deal_last(
      [](int lane) { return std::min(lane / 4 * kChannels + lane % 4 + kEarlyLanes, +kLastLane); });
  const auto low_picks = channel_pair_picks(kChannels, 0);
  const auto high_picks = channel_pair_picks(kChannels, 2);
  const auto low_weights = negated_weight_pair(mix, 0);
  const auto high_weights = negated_weight_pair(mix, 2);
  const auto half = splat<std::int32_t>(1 << (Mix::kFractionBits - 1));
  const Narrower<std::int32_t> narrow;

  for_each_vector<Byte>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto quarter = [&](int k) PIXFUSE_INLINE_LAMBDA {
      const Byte* first = in + (i + k * kLanes<std::int32_t>)*kChannels;
      const auto pixels =
          k < 3 ? deal(load<Byte>(first)) : deal_last(load<Byte>(first - Index{4} * kEarlyLanes));
      const auto low = as<std::int16_t>(hn::TableLookupBytesOr0(pixels, low_picks));
      const auto high = as<std::int16_t>(hn::TableLookupBytesOr0(pixels, high_picks));
      const auto sum =
          hn::Add(multiply_pairs(low, low_weights), multiply_pairs(high, high_weights));
      return hn::ShiftRight<Mix::kFractionBits>(hn::Sub(half, sum));
    };
    HWY_UNROLL(4)
    for (int c = 0; c < kChannels; ++c) look_ahead(in + i * kChannels + c * kLanes<Byte>);
    store(narrow(quarter), out + i);
  });
}

void mix(const Byte* in, const Mix& mix, int channels, Byte* out, Index count) {
  if (channels == 1) copy(in, out, count);
  if (channels == 2) mix_channels<2>(in, mix, out, count);
  if (channels == 3) mix_channels<3>(in, mix, out, count);
  if (channels == 4) mix_channels<4>(in, mix, out, count);
}

void compare(const Byte* in, Byte level, bool invert, Byte* out, Index count) {
  const auto levels = splat(level);
  const auto flip = splat<Byte>(invert ? 255 : 0);
  const auto test = [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto reached = hn::Eq(hn::Min(load<Byte>(in + i), levels), levels);
    store(hn::Xor(hn::VecFromMask(Tag<Byte>(), reached), flip), out + i);
  };
  // This runs at the speed of memory, where a store that straddles two cache lines shows.
  const auto misalignment =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(out) % kLanes<Byte>);
  test(0);
  for_each_vector<Byte>(kLanes<Byte> - misalignment, count, test);
}

template <class T>
void combine(scalar::Combine::Operation operation, const T* first, const T* second, Index ahead,
             T* out, Index count) {
  using V = Vector<T>;
  const auto each = [&](auto result) PIXFUSE_INLINE_LAMBDA {
    for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      fetch(first + i, ahead);
      fetch(second + i, ahead);
      fetch(out + i, ahead);
      store(result(load<T>(first + i), load<T>(second + i)), out + i);
    });
  };
  using enum scalar::Combine::Operation;
  switch (operation) {
    case add: return each([](V a, V b) PIXFUSE_INLINE_LAMBDA { return hn::SaturatedAdd(a, b); });
    case subtract:
      return each([](V a, V b) PIXFUSE_INLINE_LAMBDA { return hn::SaturatedSub(a, b); });
    case difference:
      return each([](V a, V b) PIXFUSE_INLINE_LAMBDA {
        return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
      });
    default:
      return each([](V a, V b) PIXFUSE_INLINE_LAMBDA {
        return hn::IfThenZeroElse(hn::Eq(b, splat<T>(0)), a);
      });
  }
}

/// The low four bits pick from each sixteenth of the table, and the high four among those.
[[maybe_unused]] void look_up(const Byte* in, const Byte* table, Byte* out, Index count) {
  for_each_vector<Byte>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    look_ahead(in + i);
    look_ahead(out + i);
    const auto samples = load<Byte>(in + i);
    const auto low = hn::And(samples, splat<Byte>(15));
    const auto by_bit = [&](Byte bit, auto part) PIXFUSE_INLINE_LAMBDA {
      return [=](Index first) PIXFUSE_INLINE_LAMBDA {
        return hn::IfThenElse(hn::TestBit(samples, splat(bit)), part(first + bit), part(first));
      };
    };
    const auto sixteenth = [&](Index first) PIXFUSE_INLINE_LAMBDA {
      return hn::TableLookupBytes(hn::LoadDup128(Tag<Byte>(), table + first), low);
    };
    store(by_bit(128, by_bit(64, by_bit(32, by_bit(16, sixteenth))))(0), out + i);
  });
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
  return static_cast<i64>(hn::GetLane(hn::SumOfLanes(Tag<std::uint64_t>(), sums)));
}

}  // namespace

void add_point_vectors(Kernels& kernels) {
  kernels.get<MoveKernels>() = {copy, shuffle, repeat_shuffle};
  kernels.get<PointKernels<u8>>().mix = mix;
  kernels.get<PlaneKernels<u8>>().split = split<u8>;
  kernels.get<PlaneKernels<u16>>().split = split<u16>;
  kernels.get<PlaneKernels<f32>>().split = split<f32>;
  kernels.get<PointKernels<u8>>().combine = combine<u8>;
  kernels.get<PointKernels<u16>>().combine = combine<u16>;
  kernels.compare_bytes = compare;
  if constexpr (kBlocks > 1) kernels.look_up_bytes = look_up;
  kernels.get<TotalKernels<u8>>().distance = distance;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
