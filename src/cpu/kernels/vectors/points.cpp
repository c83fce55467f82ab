// Kernels that map or compare single pixels.
#include <numeric>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/points.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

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
  if (channels == 1) std::copy_n(in, count, out);
  if (channels == 2) mix_channels<2>(in, mix, out, count);
  if (channels == 3) mix_channels<3>(in, mix, out, count);
  if (channels == 4) mix_channels<4>(in, mix, out, count);
}

/// As for bytes, but samples and results are moved down by half their range, to fit signed lanes.
template <int kChannels>
void mix_word_channels(const u16* in, const Mix& mix, u16* out, Index count) {
  constexpr int kMiddle = 0x8000;
  const Tag<std::int16_t> words;
  const auto flip = splat<u16>(kMiddle);
  const auto low_weights = negated_weight_pair(mix, 0);
  const auto high_weights = negated_weight_pair(mix, 2);
  const int excess = std::reduce(mix.weights.begin(), mix.weights.end()) - kMiddle;
  const auto start = splat<std::int32_t>(excess * kMiddle + (1 << (Mix::kFractionBits - 1)));

  for_each_vector<u16>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const u16* first = in + i * kChannels;
    Vector<u16> parts[kMaxChannels] = {flip, flip, flip, flip};
    auto& [a, b, c, d] = parts;
    if constexpr (kChannels == 2) hn::LoadInterleaved2(Tag<u16>(), first, a, b);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(Tag<u16>(), first, a, b, c);
    if constexpr (kChannels == 4) hn::LoadInterleaved4(Tag<u16>(), first, a, b, c, d);
    const auto channel = [&](int k) PIXFUSE_INLINE_LAMBDA {
      return as<std::int16_t>(hn::Xor(parts[k], flip));
    };
    const auto mixed = [&](auto low, auto high) PIXFUSE_INLINE_LAMBDA {
      const auto sum =
          hn::Add(multiply_pairs(low, low_weights), multiply_pairs(high, high_weights));
      return hn::ShiftRight<Mix::kFractionBits>(hn::Sub(start, sum));
    };
    const auto lower = mixed(hn::InterleaveLower(words, channel(0), channel(1)),
                             hn::InterleaveLower(words, channel(2), channel(3)));
    const auto upper = mixed(hn::InterleaveUpper(words, channel(0), channel(1)),
                             hn::InterleaveUpper(words, channel(2), channel(3)));
    for (Index k = 0; k < kChannels * kLanes<u16>; k += kCacheLine / 2) look_ahead(first + k);
    store(hn::Xor(as<u16>(hn::ReorderDemote2To(words, lower, upper)), flip), out + i);
  });
}

void mix_words(const u16* in, const Mix& mix, int channels, u16* out, Index count) {
  if (channels == 1) std::copy_n(in, count, out);
  if (channels == 2) mix_word_channels<2>(in, mix, out, count);
  if (channels == 3) mix_word_channels<3>(in, mix, out, count);
  if (channels == 4) mix_word_channels<4>(in, mix, out, count);
}

void compare(const Byte* in, Byte level, bool invert, Byte* out, Index count) {
  const auto levels = splat(level);
  const auto flip = splat<Byte>(invert ? 255 : 0);
  const auto no_hint = [](Index) PIXFUSE_INLINE_LAMBDA {};
  stream(out, count, no_hint, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto reached = hn::Eq(hn::Min(load<Byte>(in + i), levels), levels);
    return hn::Xor(hn::VecFromMask(Tag<Byte>(), reached), flip);
  });
}

void compare_words(const u16* in, u16 level, bool invert, Byte* out, Index count) {
  const auto levels = splat(level);
  const auto flip = splat<Byte>(invert ? 255 : 0);
  const Narrower<std::int16_t> narrow;
  for_each_aligned_vector(out, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto shortfall = narrow([&](int k) PIXFUSE_INLINE_LAMBDA {
      const auto lacking = hn::SaturatedSub(levels, load<u16>(in + i + k * kLanes<u16>));
      return as<std::int16_t>(hn::Min(lacking, splat<u16>(1)));
    });
    store(hn::Xor(hn::Sub(shortfall, splat<Byte>(1)), flip), out + i);
  });
}

template <class T>
void combine(Combination::Operation operation, const T* first, const T* second, Index ahead, T* out,
             Index count) {
  using V = Vector<T>;
  const auto each = [&](auto result) PIXFUSE_INLINE_LAMBDA {
    for_each_aligned_vector(out, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      if (ahead != 0) {
        fetch(first + i, ahead);
        fetch(second + i, ahead);
        fetch(out + i, ahead);
      }
      store(result(load<T>(first + i), load<T>(second + i)), out + i);
    });
  };
  using enum Combination::Operation;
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

}  // namespace

void add_point_vectors(Kernels& kernels) {
  kernels.get<PointKernels<u8>>().mix = mix;
  kernels.get<PointKernels<u16>>().mix = mix_words;
  kernels.get<PointKernels<u8>>().combine = combine<u8>;
  kernels.get<PointKernels<u16>>().combine = combine<u16>;
  kernels.compare_bytes = compare;
  kernels.compare_words = compare_words;
  if constexpr (kBlocks > 1) kernels.look_up_bytes = look_up;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
