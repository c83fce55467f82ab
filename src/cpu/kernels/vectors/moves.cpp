// Kernels that move samples, and change none.
#include <cstring>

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

/// A `Shuffle`, in registers.
class Shuffler {
 public:
  HWY_INLINE explicit Shuffler(const Shuffle& shuffle)
      : deal_(load<std::int32_t>(shuffle.deal.data())),
        picks_(load<Byte>(shuffle.picks.data())),
        pack_(load<std::int32_t>(shuffle.pack.data())) {}

  HWY_INLINE Vector<Byte> operator()(const Byte* from) const {
    if constexpr (kBlocks == 1) return hn::TableLookupBytes(load<Byte>(from), picks_);
    return pack_(hn::TableLookupBytes(deal_(load<Byte>(from)), picks_));
  }

 private:
  LaneOrder deal_;
  Vector<Byte> picks_;
  LaneOrder pack_;
};

void shuffle(std::span<const Shuffle> shuffles, const Byte* row, Index ahead, Byte* out,
             Index end) {
  auto each = shuffles.begin();
  for (; each != shuffles.end() && each->to + kLanes<Byte> <= end; ++each) {
    fetch(row + each->from, ahead);
    look_ahead(out + each->to);
    store(Shuffler(*each)(row + each->from), out + each->to);
  }
  if constexpr (HWY_TARGET == HWY_AVX3) {  // whose masks leave the other bytes untouched
    for (; each != shuffles.end(); ++each) {
      fetch(row + each->from, ahead);
      hn::BlendedStore(Shuffler(*each)(row + each->from), hn::FirstN(Tag<Byte>(), end - each->to),
                       Tag<Byte>(), out + each->to);
    }
  }
  if (each == shuffles.end()) return;
  std::array<Byte, 2 * kLanes<Byte>> rest;
  const Index first = each->to;
  for (; each != shuffles.end(); ++each) {
    fetch(row + each->from, ahead);
    store(Shuffler(*each)(row + each->from), &rest[each->to - first]);
  }
  std::memcpy(out + first, rest.data(), end - first);
}

void repeat_shuffle(const RepeatedShuffle& shuffle, const Byte* first, const Byte* second,
                    Index ahead, Byte* out, Index times) {
  const auto [first_step, second_step] = shuffle.in_step;
  const Index out_step = shuffle.out_step;
  const Shuffler of_first(shuffle.of_input[0]);
  // Two loops, since a branch in so short a one can cost a third of its speed.
  if (second == nullptr) {
    // A flipped row is fetched in the order of the rows, which the processor can follow.
    const bool turns_back = (first_step < 0) != (ahead < 0);
    const Index hint_step = turns_back ? -first_step : first_step;
    const Byte* hint = turns_back ? first + (times - 1) * first_step : first;
    for (; times > 0; --times, first += first_step, hint += hint_step, out += out_step) {
      fetch(hint, ahead);
      look_ahead(out);
      store(of_first(first), out);
    }
    return;
  }
  const Shuffler of_second(shuffle.of_input[1]);
  const auto is_first = hn::Eq(load<Byte>(shuffle.is_second.data()), splat<Byte>(0));
  for (; times > 0; --times, first += first_step, second += second_step, out += out_step) {
    fetch(first, ahead);
    look_ahead(out);
    store(hn::IfThenElse(is_first, of_first(first), of_second(second)), out);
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
  kernels.get<MoveKernels>() = {kLanes<Byte>, copy, shuffle, repeat_shuffle};
  add_planes<u8>(kernels);
  add_planes<u16>(kernels);
  add_planes<f32>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
