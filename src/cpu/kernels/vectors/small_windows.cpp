// Square windows up to 9 wide, in one loop each.
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/small_windows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

/// Stores `result(samples, kept)` for each vector of the row. `samples` are the new row's, from the
/// window's left column to its right, and `kept(k)` points to `kKept` vectors of row k above.
template <class T, int kSide, int kKept, class Result>
HWY_INLINE void enter(const EnteringRow& row, Result result) {
  static_assert(kKept <= EnteringRow::kMostKept);
  const auto above = array_of<kSide - 1>([&](int k) PIXFUSE_INLINE_LAMBDA { return row.kept[k]; });
  const Index step = row.pixel_bytes;
  Index place = 0;
  for (const EnteringRow::Stretch stretch : row.stretches) {
    Byte* out = row.out + stretch.first_byte;
    for_each_vector<Byte>(0, stretch.bytes, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      look_ahead(stretch.samples + i);
      look_ahead(out + i);
      const auto samples = array_of<kSide>([&](int k) PIXFUSE_INLINE_LAMBDA {
        return in_register(load<T>(row_of<T>(stretch.samples + i + k * step)));
      });
      const auto kept = [&](int k) PIXFUSE_INLINE_LAMBDA { return above[k] + place; };
      store(as<Byte>(result(samples, kept)), out + i);
      place += kKept * kLanes<Byte>;
    });
  }
}

/// Vector `part` of every row of the window, from the top. The newest is kept.
template <class T, int kSide, class Kept>
HWY_INLINE auto column_with(Vector<T> newest, Kept kept, int part = 0) {
  const auto at = [&](int k)
                      PIXFUSE_INLINE_LAMBDA { return row_of<T>(kept(k)) + part * kLanes<T>; };
  const auto column = array_of<kSide>(
      [&](int k) PIXFUSE_INLINE_LAMBDA { return k + 1 < kSide ? load<T>(at(k)) : newest; });
  store(newest, at(0));
  return column;
}

/// For windows whose rows differ. What is kept is each unfinished result, which `step(so_far, y)`
/// takes through the new row as row y of its window, and `first` begins.
template <class T, int kSide, class Kept, class Step>
HWY_INLINE Vector<T> advance_all(Vector<T> first, Kept kept, Step step) {
  const auto advanced = array_of<kSide - 1>([&](int k) PIXFUSE_INLINE_LAMBDA {
    return step(load<T>(row_of<T>(kept(k))), kSide - 1 - k);
  });
  HWY_UNROLL(8)
  for (int k = 0; k < kSide - 1; ++k) store(k == 0 ? first : advanced[k], row_of<T>(kept(k)));
  return advanced[0];
}

/// Taps that are their own mirror image.
template <class Sum, int kSide, bool kAreOnes>
class MirroredTaps {
 public:
  HWY_INLINE explicit MirroredTaps(const int* taps)
      : taps_(array_of<kReach + 1>(
            [&](int k) PIXFUSE_INLINE_LAMBDA { return splat(static_cast<Sum>(taps[k])); })) {}

  template <class Terms>
  [[nodiscard]] HWY_INLINE Vector<Sum> sum(const Terms& terms) const {
    auto sum = weighed(as<Sum>(terms[kReach]), kReach);
    HWY_UNROLL(4)
    for (int k = 0; k < kReach; ++k)
      sum = hn::Add(sum, weighed(hn::Add(as<Sum>(terms[k]), as<Sum>(terms[kSide - 1 - k])), k));
    return sum;
  }

  /// Of terms half as wide: the sums of the even lanes, and of the odd. The sum of whole lanes
  /// holds both, so only the odd ones need picking out.
  template <class Terms>
  [[nodiscard]] HWY_INLINE std::array<Vector<Sum>, 2> wide_sums(const Terms& terms) const {
    constexpr int kBits = 4 * sizeof(Sum);
    const auto odd = sum(array_of<kSide>(
        [&](int k) PIXFUSE_INLINE_LAMBDA { return hn::ShiftRight<kBits>(as<Sum>(terms[k])); }));
    return {hn::Sub(sum(terms), hn::ShiftLeft<kBits>(odd)), odd};
  }

 private:
  static constexpr int kReach = kSide / 2;

  [[nodiscard]] HWY_INLINE Vector<Sum> weighed(Vector<Sum> term, int k) const {
    return kAreOnes ? term : hn::Mul(term, taps_[k]);
  }

  std::array<Vector<Sum>, kReach + 1> taps_;
};

/// The inverse of taking even and odd lanes apart.
template <class Wide>
HWY_INLINE Vector<Wide> joined(Vector<Wide> even, Vector<Wide> odd) {
  return hn::Or(even, hn::ShiftLeft<4 * sizeof(Wide)>(odd));
}

/// A mean never saturates.
template <class T, class Sum, int kSide, bool kIsBox>
void small_mean(const EnteringRow& row, const SmallWeights<int, Sum>& weights) {
  using Along = hwy::MakeWide<T>;
  const MirroredTaps<Along, kSide, kIsBox> along(weights.row.data());
  const MirroredTaps<Sum, kSide, kIsBox> down(weights.column.data());
  const Division<Sum> division = weights.division;
  const auto mean_of = [&](Vector<Sum> sum) PIXFUSE_INLINE_LAMBDA {
    sum = hn::Add(sum, splat(division.bias));
    if constexpr (kIsBox && sizeof(Sum) == 4) {
      const auto real = hn::ConvertTo(Tag<f32>(), as<std::int32_t>(sum));
      return as<Sum>(truncated(hn::Mul(real, splat(division.reciprocal))));
    } else {
      if constexpr (kIsBox) sum = hn::MulHigh(sum, splat(division.factor));
      return hn::ShiftRightSame(sum, division.shift);
    }
  };
  enter<T, kSide, 2>(row, [&](const auto& samples, auto kept) PIXFUSE_INLINE_LAMBDA {
    const auto sums = along.wide_sums(samples);
    const auto means = array_of<2>([&](int part) PIXFUSE_INLINE_LAMBDA {
      const auto column = column_with<Along, kSide>(sums[part], kept, part);
      if constexpr (sizeof(Sum) == sizeof(Along)) {
        return mean_of(down.sum(column));
      } else {
        const auto [even, odd] = down.wide_sums(column);
        return as<Along>(joined<Sum>(mean_of(even), mean_of(odd)));
      }
    });
    return joined<Along>(means[0], means[1]);
  });
}

/// The sums down take 48 bits. Those of the low and the high halves of the sums along are digits.
template <int kSide>
void small_wide_mean(const EnteringRow& row, const SmallWeights<int, u32>& weights) {
  const MirroredTaps<u32, kSide, false> along(weights.row.data());
  const MirroredTaps<u32, kSide, false> down(weights.column.data());
  const auto low_bias = splat(weights.division.bias & 0xFFFF);
  const auto high_bias = splat(weights.division.bias >> 16);
  const int shift = weights.division.shift - 16;
  enter<u16, kSide, 2>(row, [&](const auto& samples, auto kept) PIXFUSE_INLINE_LAMBDA {
    const auto sums = along.wide_sums(samples);
    const auto means = array_of<2>([&](int part) PIXFUSE_INLINE_LAMBDA {
      const auto [low, high] = down.wide_sums(column_with<u32, kSide>(sums[part], kept, part));
      const auto carried = hn::ShiftRight<16>(hn::Add(low, low_bias));
      return hn::ShiftRightSame(hn::Add(hn::Add(high, high_bias), carried), shift);
    });
    return joined<u32>(means[0], means[1]);
  });
}

/// In the order of `RealLinear`. Without a `start`, it begins as its first product.
template <int kSide, class Terms, class... Start>
HWY_INLINE Vector<f32> weigh_in_order(const Terms& terms, const f32* taps, Start... start) {
  auto sum = (start + ... + hn::Mul(terms[0], splat(taps[0])));
  HWY_UNROLL(8)
  for (int k = 1; k < kSide; ++k) sum = hn::Add(sum, hn::Mul(terms[k], splat(taps[k])));
  return sum;
}

template <int kSide, bool kIsDense>
void small_real_sum(const EnteringRow& row, const SmallWeights<f32, f32>& given) {
  const SmallWeights<f32, f32> weights = given;  // which no store can change
  const f32* taps = weights.row.data();
  const bool divides = weights.division.factor != 1;
  enter<f32, kSide, 1>(row, [&](const auto& samples, auto kept) PIXFUSE_INLINE_LAMBDA {
    auto sum = weigh_in_order<kSide>(samples, taps);
    if constexpr (kIsDense) {
      sum = advance_all<f32, kSide>(sum, kept, [&](auto so_far, int y) PIXFUSE_INLINE_LAMBDA {
        return weigh_in_order<kSide>(samples, taps + y * kSide, so_far);
      });
    } else {
      sum = weigh_in_order<kSide>(column_with<f32, kSide>(sum, kept), weights.column.data());
    }
    if (divides) sum = hn::Div(sum, splat(weights.division.factor));
    return hn::Add(sum, splat(weights.division.bias));
  });
}

/// What samples are compared as. For floats it is `scalar::rank_key`, with a sign.
template <class T>
using Key = std::conditional_t<scalar::kIsReal<T>, std::int32_t, T>;

/// Its own inverse.
[[maybe_unused]] HWY_INLINE Vector<std::int32_t> with_negatives_reversed(
    Vector<std::int32_t> bits) {
  return hn::Xor(bits, hn::And(hn::ShiftRight<31>(bits), splat(INT32_MAX)));
}

/// As `enter`, for a `result` that takes keys and gives one.
template <class T, int kSide, int kKept, class Result>
HWY_INLINE void enter_keys(const EnteringRow& row, Result result) {
  enter<T, kSide, kKept>(row, [&](const auto& samples, auto kept) PIXFUSE_INLINE_LAMBDA {
    if constexpr (scalar::kIsReal<T>) {
      const auto keys = array_of<kSide>([&](int k) PIXFUSE_INLINE_LAMBDA {
        const auto is_nan = hn::RebindMask(Tag<Key<T>>(), hn::IsNaN(samples[k]));
        return hn::IfThenElse(is_nan, splat(INT32_MAX),
                              with_negatives_reversed(as<Key<T>>(samples[k])));
      });
      return with_negatives_reversed(result(keys, kept));
    } else {
      return result(samples, kept);
    }
  });
}

/// Of the keys that lie up to `reach` from the middle one.
template <bool kGreatest, class Keys>
HWY_INLINE auto extreme_of(const Keys& keys, int reach) {
  constexpr int kMiddle = std::tuple_size_v<Keys> / 2;
  auto extreme = keys[kMiddle];
  HWY_UNROLL(4)
  for (int k = 1; k <= kMiddle; ++k) {
    if (k > reach) break;
    extreme = kGreatest ? hn::Max(extreme, hn::Max(keys[kMiddle - k], keys[kMiddle + k]))
                        : hn::Min(extreme, hn::Min(keys[kMiddle - k], keys[kMiddle + k]));
  }
  return extreme;
}

template <class T, int kReach, bool kGreatest>
void extreme_of_square(const EnteringRow& row) {
  constexpr int kSide = 2 * kReach + 1;
  enter_keys<T, kSide, 1>(row, [&](const auto& keys, auto kept) PIXFUSE_INLINE_LAMBDA {
    const auto along = extreme_of<kGreatest>(keys, kReach);
    return extreme_of<kGreatest>(column_with<Key<T>, kSide>(along, kept), kReach);
  });
}

/// `disk_reach`, for each row of a disk.
template <int kRadius>
constexpr auto kChordReach = [] {
  std::array<int, 2 * kRadius + 1> reaches{};
  for (int dy = -kRadius; dy <= kRadius; ++dy) {
    for (int dx = 1; dx * dx + dy * dy <= kRadius * kRadius; ++dx) reaches[kRadius + dy] = dx;
  }
  return reaches;
}();

template <class T, int kReach, bool kGreatest>
void extreme_of_disk(const EnteringRow& row) {
  constexpr int kSide = 2 * kReach + 1;
  enter_keys<T, kSide, 1>(row, [&](const auto& keys, auto kept) PIXFUSE_INLINE_LAMBDA {
    const auto with_chord = [&](auto so_far, int y) PIXFUSE_INLINE_LAMBDA {
      const auto chord = extreme_of<kGreatest>(keys, kChordReach<kReach>[y]);
      return kGreatest ? hn::Max(so_far, chord) : hn::Min(so_far, chord);
    };
    return advance_all<Key<T>, kSide>(keys[kReach], kept, with_chord);
  });
}

/// With each row sorted, only the greatest of their least, the middle of their middles and the
/// least of their greatest can be the median.
template <class T>
void median_of_3x3(const EnteringRow& row) {
  enter_keys<T, 3, 3>(row, [&](const auto& keys, auto kept) PIXFUSE_INLINE_LAMBDA {
    const auto sorted = in_order(keys);
    return in_order(array_of<3>([&](int rank) PIXFUSE_INLINE_LAMBDA {
      return in_order(column_with<Key<T>, 3>(sorted[rank], kept, rank))[2 - rank];
    }))[1];
  });
}

template <class T, int kReach>
void add_small_ranks(SmallRankKernels<T>& kernels) {
  kernels.extreme_of_square[0][kReach] = extreme_of_square<T, kReach, false>;
  kernels.extreme_of_square[1][kReach] = extreme_of_square<T, kReach, true>;
  kernels.extreme_of_disk[0][kReach] = extreme_of_disk<T, kReach, false>;
  kernels.extreme_of_disk[1][kReach] = extreme_of_disk<T, kReach, true>;
  if constexpr (kReach == 1) kernels.median_of_square[kReach] = median_of_3x3<T>;
}

template <int kReach>
void add_up_to(Kernels& kernels) {
  constexpr int kSide = 2 * kReach + 1;
  kernels.box_of_bytes[kReach] = small_mean<u8, u16, kSide, true>;
  kernels.box_of_words[kReach] = small_mean<u16, u32, kSide, true>;
  kernels.mean_of_bytes[kReach] = small_mean<u8, u16, kSide, false>;
  kernels.wide_mean_of_bytes[kReach] = small_mean<u8, u32, kSide, false>;
  kernels.mean_of_words[kReach] = small_mean<u16, u32, kSide, false>;
  kernels.wide_mean_of_words[kReach] = small_wide_mean<kSide>;
  kernels.separable_reals[kReach] = small_real_sum<kSide, false>;
  if constexpr (kReach <= 2) kernels.dense_reals[kReach] = small_real_sum<kSide, true>;
  add_small_ranks<u8, kReach>(kernels);
  add_small_ranks<u16, kReach>(kernels);
  add_small_ranks<f32, kReach>(kernels);
  if constexpr (kReach > 1) add_up_to<kReach - 1>(kernels);
}

}  // namespace

void add_small_window_vectors([[maybe_unused]] Kernels& kernels) {
  // Emulated vectors would be slow to compile, and gain nothing.
#if HWY_TARGET != HWY_EMU128
  add_up_to<kMostSmallReach>(kernels);
#endif
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
