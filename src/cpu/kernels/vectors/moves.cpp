// Kernels that move samples, and change none.
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/moves.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

void copy(const Byte* in, Byte* out, Index count) {
  const auto hint = [&](Index i) PIXFUSE_INLINE_LAMBDA {
    look_ahead(in + i);
    look_ahead(out + i);
  };
  stream(out, count, hint, [&](Index i) PIXFUSE_INLINE_LAMBDA { return load<Byte>(in + i); });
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
                    Index ahead, Byte* out, Index times) {
  const hn::FixedTag<Byte, Shuffle::kBytes> block;
  const auto [picks, in_step, out_step] = shuffle;
  const auto first_picks = hn::LoadU(block, picks[0].data());
  const auto second_picks = hn::LoadU(block, picks[1].data());
  // Two loops, since a branch in so short a one can cost a third of its speed.
  for (; second == nullptr && times > 0; --times, first += in_step[0], out += out_step) {
    fetch(first, ahead);
    look_ahead(out);
    hn::StoreU(hn::TableLookupBytesOr0(hn::LoadU(block, first), first_picks), block, out);
  }
  for (; times > 0; --times, first += in_step[0], second += in_step[1], out += out_step) {
    fetch(first, ahead);
    look_ahead(out);
    hn::StoreU(hn::Or(hn::TableLookupBytesOr0(hn::LoadU(block, first), first_picks),
                      hn::TableLookupBytesOr0(hn::LoadU(block, second), second_picks)),
               block, out);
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

/// Each block of results takes its samples from within one block of the input. So a move across
/// blocks deals those out, and a shuffle within them does the rest.
template <class T, int kChannels>
void repeat_as(const T* in, T* out, Index count) {
  constexpr int kSize = sizeof(T);
  static constexpr auto kSource = [](int byte) {
    return byte / (kChannels * kSize) * kSize + byte % kSize;
  };
  static constexpr auto kFirstLane = [](int byte) { return kSource(byte / 16 * 16) / 4; };
  static constexpr auto kPicks = [] {
    std::array<Byte, kChannels * kLanes<Byte>> picks{};
    for (int i = 0; i < std::ssize(picks); ++i) picks[i] = kSource(i) - 4 * kFirstLane(i);
    return picks;
  }();
  const auto maker = [&](int part) PIXFUSE_INLINE_LAMBDA {
    const int first = part * kLanes<Byte>;
    const LaneOrder deal([&](int lane) {
      return std::min<int>(kFirstLane(first + 4 * lane) + lane % 4, kLanes<u32> - 1);
    });
    return [deal, picks = load<Byte>(&kPicks[first])](Vector<Byte> gray)
               PIXFUSE_INLINE_LAMBDA { return as<T>(hn::TableLookupBytes(deal(gray), picks)); };
  };
  const auto parts = array_of<kChannels>(maker);
  for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
    const auto gray = as<Byte>(load<T>(in + i));
    look_ahead(in + i);
    for (Index k = 0; k < kChannels * kLanes<Byte>; k += kCacheLine)
      fetch(out + i * kChannels, kLookAhead + k);
    HWY_UNROLL(4)
    for (int part = 0; part < kChannels; ++part)
      store(parts[part](gray), out + i * kChannels + part * kLanes<T>);
  });
}

template <class T>
void repeat(const T* in, int channels, T* out, Index count) {
  if (channels == 1) copy(bytes_at(in), bytes_at(out), count * Index{sizeof(T)});
  if (channels == 2) repeat_as<T, 2>(in, out, count);
  if (channels == 3) repeat_as<T, 3>(in, out, count);
  if (channels == 4) repeat_as<T, 4>(in, out, count);
}

template <class T>
void add_planes(PlaneKernels<T>& kernels) {
  kernels.split = split<T>;
  kernels.repeat = repeat<T>;
}

}  // namespace

void add_move_vectors(Kernels& kernels) {
  kernels.get<MoveKernels>() = {copy, shuffle, repeat_shuffle};
  add_planes<u8>(kernels);
  add_planes<u16>(kernels);
  add_planes<f32>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
