// Resampling without alpha, and the transposes that let it work on many rows at once.
#include <bit>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/resample.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

/// The part of a bundle that is transposed at once: a block of columns, in vectors of up to
/// `kMostBlocks`. Each block of a vector holds another row.
template <class T, int kMostBlocks>
struct Turn {
  static constexpr int kColumns = 16 / sizeof(T);
  static constexpr int kRowsInVector = std::min(kBlocks, kMostBlocks);
  static constexpr int kVectors = std::min(kColumns, kBundle / kRowsInVector);
  static constexpr int kRows = kVectors * kRowsInVector;
  using Block = hn::FixedTag<T, kColumns>;
  using Whole = hn::FixedTag<T, kColumns * kRowsInVector>;

  /// Each round deals the two halves together, as in a riffle shuffle, which moves one bit of the
  /// row index into the column index.
  template <int kWays = kVectors, class Vectors>
  static HWY_INLINE Vectors riffled(const Vectors& all) {
    if constexpr (kWays == 1) {
      return all;
    } else {
      return riffled<kWays / 2>(array_of<kVectors>([&](int i) PIXFUSE_INLINE_LAMBDA {
        const auto a = all[i / 2];
        const auto b = all[i / 2 + kVectors / 2];
        return i % 2 == 0 ? hn::InterleaveLower(Whole(), a, b) : hn::InterleaveUpper(Whole(), a, b);
      }));
    }
  }

  /// Calls `body(column, row)` for each.
  template <class Body>
  static HWY_INLINE void for_each(Index count, Body body) {
    const Index last = std::max<Index>(count - kColumns, 0);
    for (Index next = 0; next < count; next += kColumns) {
      HWY_UNROLL(4)
      for (int row = 0; row < kBundle; row += kRows) body(std::min(next, last), row);
    }
  }
};

/// For two blocks that each hold half of the same two columns.
template <class V>
HWY_INLINE V with_middle_quarters_swapped(V vector) {
  const hn::Repartition<u32, hn::DFromV<V>> lanes;
  static constexpr std::array<std::int32_t, 8> kOrder{0, 1, 4, 5, 2, 3, 6, 7};
  const auto order = hn::SetTableIndices(lanes, kOrder.data());
  return hn::BitCast(hn::DFromV<V>(), hn::TableLookupLanes(hn::BitCast(lanes, vector), order));
}

template <class T>
void bundle(const T* const* rows, T* out, Index count) {
  using Part = Turn<T, 2>;
  const typename Part::Block block;
  const typename Part::Whole whole;
  // The processor cannot follow so many rows at once. Each part fetches its share of the next
  // bundle, which in an image lies as far on again.
  const auto address = [&](int r) PIXFUSE_INLINE_LAMBDA {
    return reinterpret_cast<std::intptr_t>(rows[r]);
  };
  const Index ahead = (address(kBundle / 2) - address(0)) * 2;
  constexpr int kShare = Part::kRows / 4;
  Part::for_each(count, [&](Index i, int row) PIXFUSE_INLINE_LAMBDA {
    const int first = row + static_cast<int>(i / Part::kColumns & 3) * kShare;
    HWY_UNROLL(4)
    for (int r = 0; r < kShare; ++r) fetch(rows[first + r] + i, ahead);
    const auto turned = Part::riffled(array_of<Part::kVectors>([&](int k) PIXFUSE_INLINE_LAMBDA {
      const auto upper = hn::LoadU(block, rows[row + k] + i);
      if constexpr (Part::kRowsInVector == 1) {
        return upper;
      } else {
        return hn::Combine(whole, hn::LoadU(block, rows[row + Part::kVectors + k] + i), upper);
      }
    }));
    HWY_UNROLL(16)
    for (int k = 0; k < Part::kVectors; ++k) {
      if constexpr (Part::kVectors == Part::kColumns) {
        hn::StoreU(turned[k], whole, out + (i + k) * kBundle + row);
      } else {
        hn::StoreU(with_middle_quarters_swapped(turned[k]), whole,
                   out + (i + k * Index{2}) * kBundle);
      }
    }
  });
}

template <class T>
void unbundle(const T* in, T* const* rows, Index count) {
  using Part = Turn<T, sizeof(T) == 1 ? 1 : 2>;  // a column of bytes fills only one block
  const typename Part::Block block;
  Part::for_each(count, [&](Index i, int row) PIXFUSE_INLINE_LAMBDA {
    const auto turned = Part::riffled(array_of<Part::kVectors>([&](int k) PIXFUSE_INLINE_LAMBDA {
      return hn::LoadU(typename Part::Whole(), in + (i + k) * kBundle + row);
    }));
    HWY_UNROLL(16)
    for (int k = 0; k < Part::kVectors; ++k) {
      if constexpr (Part::kRowsInVector == 1) {
        hn::StoreU(turned[k], block, rows[row + k] + i);
      } else {
        hn::StoreU(hn::LowerHalf(block, turned[k]), block, rows[row + k] + i);
        hn::StoreU(hn::UpperHalf(block, turned[k]), block, rows[row + Part::kVectors + k] + i);
      }
    }
  });
}

/// `f32` is summed in doubles.
template <class T>
using Lane = std::conditional_t<scalar::kIsReal<T>, f64, std::int32_t>;

/// The rest of `scalar::resampled`, for a sum that began as the rounding's half.
template <class T>
HWY_INLINE void store_resampled(Vector<Lane<T>> sum, T* out) {
  const hn::Rebind<T, Tag<Lane<T>>> narrow;
  if constexpr (sizeof(T) == 1) {
    hn::StoreU(hn::DemoteTo(narrow, hn::ShiftRight<scalar::kWeightBits<T>>(sum)), narrow, out);
  } else if constexpr (HWY_TARGET == HWY_EMU128) {
    // Emulated vectors narrow an overflow to the greatest float, and not to infinity.
    std::array<f64, kLanes<f64>> sums{};
    store(sum, sums.data());
    std::ranges::transform(sums, out, scalar::resampled<f32, f64>);
  } else {
    hn::StoreU(hn::DemoteTo(narrow, hn::Mul(sum, splat(0x1p-30))), narrow, out);
  }
}

/// Calls `body(k)` for every `kStep`-th tap. Only a fixed number of them is unrolled.
template <int kStep, std::size_t kTaps, class Body>
HWY_INLINE void for_each_tap(std::span<const std::int32_t, kTaps> weights, Body body) {
  if constexpr (kTaps == std::dynamic_extent) {
    for (Index k = 0; k < std::ssize(weights); k += kStep) body(k);
  } else {
    HWY_UNROLL(4)
    for (Index k = 0; k < Index{kTaps}; k += kStep) body(k);
  }
}

/// What a sum starts as.
template <class T>
constexpr Lane<T> kHalf = scalar::kIsReal<T> ? 0 : 1 << (scalar::kWeightBits<T> - 1);

/// Blends `kVectors` vectors of the runs that start at `run(k)`.
template <int kVectors, class T, class Weights, class Run>
HWY_INLINE void blend(Weights weights, Run run, T* out) requires(sizeof(T) != 2) {
  constexpr Index kStep = kLanes<Lane<T>>;
  Vector<Lane<T>> sums[kVectors];
  HWY_UNROLL(6)
  for (int v = 0; v < kVectors; ++v) sums[v] = splat(kHalf<T>);
  for_each_tap<1>(weights, [&](Index k) PIXFUSE_INLINE_LAMBDA {
    const auto weight = splat<Lane<T>>(weights[k]);
    const T* samples = run(k);
    HWY_UNROLL(6)
    for (int v = 0; v < kVectors; ++v) {
      sums[v] = hn::Add(sums[v], hn::Mul(load<Lane<T>>(samples + v * kStep), weight));
    }
  });
  if constexpr (sizeof(T) == 1 && kVectors == 4) {
    const Narrower<std::int32_t> narrow;
    store(narrow([&](int v) PIXFUSE_INLINE_LAMBDA {
            return hn::ShiftRight<scalar::kWeightBits<T>>(sums[v]);
          }),
          out);
  } else {
    HWY_UNROLL(6)
    for (int v = 0; v < kVectors; ++v) store_resampled(sums[v], out + v * kStep);
  }
}

/// The sums of `u16` take 47 bits. So each weight is two signed digits of 16 bits, samples are
/// moved down by half their range, and one product serves two taps. As the weights add up to
/// exactly one, the result is moved down as far.
struct TwoDigits {
  using Sum = std::int32_t;
  static constexpr Sum kMiddle = 0x8000;

  HWY_INLINE TwoDigits(Vector<Sum> first, Vector<Sum> second)
      : low(paired(first, hn::ShiftLeft<16>(second))),
        high(paired(hn::ShiftRight<16>(hn::Add(first, splat(kMiddle))),
                    hn::Add(second, splat(kMiddle)))) {}

  static HWY_INLINE Vector<std::int16_t> paired(Vector<Sum> in_low, Vector<Sum> in_high) {
    return hn::OddEven(as<std::int16_t>(in_high), as<std::int16_t>(in_low));
  }

  Vector<std::int16_t> low;
  Vector<std::int16_t> high;
};

/// What the low digits give is carried into the high sum at once. The rest stays less 2^16, which
/// keeps the next such sum in 32 bits.
class DigitSum {
 public:
  HWY_INLINE explicit DigitSum(Index taps)
      : sum_(splat(static_cast<Sum>((kHalf<u16> >> 16) + (taps + 1) / 2))), rest_(splat(kBorrow)) {}

  /// `samples` are pairs, as they lie in the image.
  HWY_INLINE void add(Vector<u16> samples, const TwoDigits& weights) {
    const auto centred = as<std::int16_t>(hn::Xor(samples, splat<u16>(TwoDigits::kMiddle)));
    const auto lesser = hn::Add(rest_, multiply_pairs(centred, weights.low));
    sum_ =
        hn::Add(sum_, hn::Add(multiply_pairs(centred, weights.high), hn::ShiftRight<16>(lesser)));
    rest_ = hn::Or(lesser, splat(kBorrow));
  }

  HWY_INLINE void store_in(u16* out) const {
    const hn::Rebind<u16, Tag<Sum>> narrow;
    hn::StoreU(hn::DemoteTo(narrow, hn::Add(centred(), splat(TwoDigits::kMiddle))), narrow, out);
  }

  /// For the sums of the lower and the upper halves of each block.
  HWY_INLINE void store_with(const DigitSum& upper, u16* out) const {
    const auto both = hn::ReorderDemote2To(Tag<std::int16_t>(), centred(), upper.centred());
    store(hn::Xor(as<u16>(both), splat<u16>(TwoDigits::kMiddle)), out);
  }

 private:
  using Sum = TwoDigits::Sum;
  static constexpr Sum kBorrow = -0x1'0000;

  [[nodiscard]] HWY_INLINE Vector<Sum> centred() const {
    return hn::ShiftRight<scalar::kWeightBits<u16> - 16>(sum_);
  }

  Vector<Sum> sum_;
  Vector<Sum> rest_;
};

template <int kVectors, class Weights, class Run>
HWY_INLINE void blend(Weights weights, Run run, u16* out) {
  constexpr Index kStep = kLanes<u32>;
  constexpr bool kByTwos = kVectors % 2 == 0;  // in the order that interleaving gives
  const Index taps = std::ssize(weights);
  auto sums = array_of<kVectors>([&](int) PIXFUSE_INLINE_LAMBDA { return DigitSum(taps); });
  for_each_tap<2>(weights, [&](Index k) PIXFUSE_INLINE_LAMBDA {
    const TwoDigits digits(splat(weights[k]), splat(k + 1 < taps ? weights[k + 1] : 0));
    const u16* first = run(k);
    const u16* second = run(std::min(k + 1, taps - 1));
    HWY_UNROLL(6)
    for (int v = 0; v < kVectors; ++v) {
      if constexpr (kByTwos) {
        const auto a = load<u16>(first + (v - v % 2) * kStep);
        const auto b = load<u16>(second + (v - v % 2) * kStep);
        sums[v].add(v % 2 == 0 ? hn::InterleaveLower(Tag<u16>(), a, b)
                               : hn::InterleaveUpper(Tag<u16>(), a, b),
                    digits);
      } else {
        const auto upper = hn::ShiftLeft<16>(load<u32>(second + v * kStep));
        sums[v].add(as<u16>(hn::Or(load<u32>(first + v * kStep), upper)), digits);
      }
    }
  });
  HWY_UNROLL(6)
  for (int v = 0; v < kVectors; v += kByTwos ? 2 : 1) {
    if constexpr (kByTwos) {
      sums[v].store_with(sums[v + 1], out + v * kStep);
    } else {
      sums[v].store_in(out + v * kStep);
    }
  }
}

/// Takes one sample to each lane of 32 bits, from anywhere in a vector.
template <class T>
class SamplePicker {
 public:
  /// `bytes` says where each sample starts. It goes to byte `place` of its lane.
  HWY_INLINE SamplePicker(Vector<std::int32_t> bytes, int place)
      : deal_(hn::ShiftRight<2>(bytes)), picks_(picks_for(as<u32>(bytes), place)) {}

  HWY_INLINE Vector<Byte> operator()(const Byte* from) const {
    if constexpr (kBlocks == 1) return hn::TableLookupBytesOr0(load<Byte>(from), picks_);
    if constexpr (sizeof(T) == 4) return deal_(load<Byte>(from));
    return hn::TableLookupBytesOr0(deal_(load<Byte>(from)), picks_);
  }

 private:
  static HWY_INLINE Vector<Byte> picks_for(Vector<u32> bytes, int place) {
    HWY_ALIGN static constexpr std::array<u32, 4> kLaneStarts{0, 4, 8, 12};
    if constexpr (kBlocks > 1)
      bytes = hn::Or(hn::And(bytes, splat(3U)), hn::LoadDup128(Tag<u32>(), kLaneStarts.data()));
    if constexpr (sizeof(T) >= 2) bytes = hn::Or(bytes, hn::ShiftLeft<8>(bytes));
    if constexpr (sizeof(T) == 4) bytes = hn::Or(bytes, hn::ShiftLeft<16>(bytes));
    if (place != 0) bytes = hn::ShiftLeft<16>(bytes);
    constexpr u32 kSteps = sizeof(T) == 1   ? 0x8080'8000
                           : sizeof(T) == 2 ? 0x8080'0100
                                            : 0x0302'0100;
    return as<Byte>(hn::Add(bytes, splat(std::rotl(kSteps, 8 * place))));
  }

  LaneOrder deal_;
  Vector<Byte> picks_;
};

/// Stores each of so many equal parts of a vector at `to(k)`.
template <int kParts, class V, class To>
HWY_INLINE void store_parts(V vector, To to, int first = 0) {
  if constexpr (kParts == 1) {
    hn::StoreU(vector, hn::DFromV<V>(), to(first));
  } else {
    const hn::Half<hn::DFromV<V>> half;
    store_parts<kParts / 2>(hn::LowerHalf(half, vector), to, first);
    store_parts<kParts / 2>(hn::UpperHalf(half, vector), to, first + kParts / 2);
  }
}

template <class T>
void along_upright(const RowTaps& table, const T* const* given_rows, const Index* given_ahead,
                   T* const* given_out) {
  constexpr int kRows = RowTaps::kRows;
  constexpr Index kStep = kLanes<Lane<T>>;
  const auto rows =
      array_of<kRows>([&](int r) PIXFUSE_INLINE_LAMBDA { return bytes_at(given_rows[r]); });
  const auto out = array_of<kRows>([&](int r) PIXFUSE_INLINE_LAMBDA { return given_out[r]; });
  const auto ahead = array_of<kRows>([&](int r) PIXFUSE_INLINE_LAMBDA { return given_ahead[r]; });
  const auto [groups, taps, pixel_bytes, first_numbers] = table;
  const std::int32_t* numbers = first_numbers;
  [[maybe_unused]] const Narrower<std::int32_t> narrow;
  for (const RowTaps::Group group : groups) {
    const hn::Rebind<std::int32_t, Tag<Lane<T>>> ints;
    auto bytes = splat<std::int32_t>(0);
    if constexpr (scalar::kIsReal<T>) {
      bytes = hn::ZeroExtendVector(Tag<std::int32_t>(), hn::LoadU(ints, numbers));
    } else {
      bytes = load<std::int32_t>(numbers);
    }
    numbers += kStep;
    const SamplePicker<T> pick(bytes, 0);
    Index from = group.from;
    HWY_UNROLL(4)
    for (int r = 0; r < kRows; ++r) fetch(rows[r] + from, ahead[r]);

    if constexpr (sizeof(T) == 2) {
      const SamplePicker<T> pick_second(bytes, 2);
      auto sums =
          array_of<kRows>([&, all = taps](int) PIXFUSE_INLINE_LAMBDA { return DigitSum(all); });
      for (Index k = 0; k < taps; k += 2, from += 2 * pixel_bytes, numbers += 2 * kStep) {
        const TwoDigits digits(load<std::int32_t>(numbers), load<std::int32_t>(numbers + kStep));
        HWY_UNROLL(4)
        for (int r = 0; r < kRows; ++r) {
          const auto pairs =
              hn::Or(pick(rows[r] + from), pick_second(rows[r] + from + pixel_bytes));
          sums[r].add(as<u16>(pairs), digits);
        }
      }
      HWY_UNROLL(4)
      for (int r = 0; r < kRows; ++r) sums[r].store_in(out[r] + group.to);
    } else {
      auto sums = array_of<kRows>([](int) PIXFUSE_INLINE_LAMBDA { return splat(kHalf<T>); });
      for (Index k = 0; k < taps; ++k, from += pixel_bytes, numbers += kStep) {
        const auto weights = load<Lane<T>>(numbers);
        HWY_UNROLL(4)
        for (int r = 0; r < kRows; ++r) {
          if constexpr (scalar::kIsReal<T>) {
            const auto samples =
                hn::PromoteTo(Tag<f64>(), hn::LowerHalf(as<f32>(pick(rows[r] + from))));
            const auto is_there = hn::Gt(weights, splat<f64>(RowTaps::kAbsent));
            sums[r] = hn::Add(sums[r], hn::IfThenElseZero(is_there, hn::Mul(samples, weights)));
          } else {
            sums[r] = hn::Add(sums[r], hn::Mul(as<Lane<T>>(pick(rows[r] + from)), weights));
          }
        }
      }
      const auto to = [&](int r) PIXFUSE_INLINE_LAMBDA { return out[r] + group.to; };
      if constexpr (scalar::kIsReal<T>) {
        HWY_UNROLL(4)
        for (int r = 0; r < kRows; ++r) store_resampled(sums[r], to(r));
      } else {
        store_parts<kRows>(narrow([&](int r) PIXFUSE_INLINE_LAMBDA {
                             return hn::ShiftRight<scalar::kWeightBits<T>>(sums[r]);
                           }),
                           to);
      }
    }
  }
}

/// A bundled pixel is `kBundle` samples for each channel, taken `kVectors` vectors at a time.
template <int kVectors, class T>
void along_in(std::span<const Blend> blends, const T* in, Index origin, Index pixel, T* out) {
  for (const Blend& each : blends) {
    const T* first = in + (each.first - origin) * pixel;
    for (Index i = 0; i < pixel; i += kVectors * kLanes<Lane<T>>) {
      blend<kVectors>(
          each.weights, [&](Index k) PIXFUSE_INLINE_LAMBDA { return first + k * pixel + i; },
          out + i);
    }
    out += pixel;
  }
}

template <class T>
void along(std::span<const Blend> blends, const T* in, Index origin, int channels, T* out) {
  const Index pixel = channels * kBundle;
  const Index vectors = pixel / kLanes<Lane<T>>;
  const auto loop = vectors % 4 == 0   ? along_in<4, T>
                    : vectors % 6 == 0 ? along_in<6, T>
                    : vectors % 3 == 0 ? along_in<3, T>
                    : vectors % 2 == 0 ? along_in<2, T>
                                       : along_in<1, T>;
  loop(blends, in, origin, pixel, out);
}

/// What `blend` gives for two equal weights.
template <class V>
HWY_INLINE V mean_of_two(V a, V b) {
  if constexpr (scalar::kIsReal<hn::TFromV<V>>) {
    // To halve first would lose a bit of the least floats, so only an overflow does that.
    const hn::DFromV<V> tag;
    const V half = hn::Set(tag, 0.5F);
    const V sum = a + b + hn::Zero(tag);
    return hn::IfThenElse(hn::IsInf(sum), a * half + b * half, sum * half);
  } else {
    return hn::AverageRound(a, b);
  }
}

/// Along each row, and then between them.
template <class V>
HWY_INLINE V mean_of_four(const std::array<V, 2>& upper, const std::array<V, 2>& lower) {
  if constexpr (scalar::kIsReal<hn::TFromV<V>>) {
    const hn::DFromV<V> tag;
    const V half = hn::Set(tag, 0.5F);
    const V sum = (upper[0] + upper[1]) * half + (lower[0] + lower[1]) * half + hn::Zero(tag);
    if (HWY_LIKELY(hn::AllTrue(tag, hn::IsFinite(sum)))) return sum * half;
  }
  return mean_of_two(mean_of_two(upper[0], upper[1]), mean_of_two(lower[0], lower[1]));
}

/// The even pixels of two vectors, and the odd ones. Their size is a power of 2.
template <int kPixel, class T>
HWY_INLINE std::array<Vector<T>, 2> even_and_odd(const T* in) {
  look_ahead(in);
  look_ahead(in + kLanes<T>);
  const auto low = load<T>(in);
  const auto high = load<T>(in + kLanes<T>);
  if constexpr (kPixel == kLanes<Byte>) {
    return {low, high};
  } else if constexpr (kPixel <= 8) {
    using Pixel = hwy::UnsignedFromSize<kPixel>;
    return {as<T>(hn::ConcatEven(Tag<Pixel>(), as<Pixel>(high), as<Pixel>(low))),
            as<T>(hn::ConcatOdd(Tag<Pixel>(), as<Pixel>(high), as<Pixel>(low)))};
  } else {
    const LaneOrder even_blocks_first(
        [](int lane) { return lane / 4 * 2 % kBlocks * 4 + lane / (2 * kBlocks) * 4 + lane % 4; });
    const auto first = as<T>(even_blocks_first(as<Byte>(low)));
    const auto second = as<T>(even_blocks_first(as<Byte>(high)));
    return {hn::ConcatLowerLower(Tag<T>(), second, first),
            hn::ConcatUpperUpper(Tag<T>(), second, first)};
  }
}

/// For pixels of three samples: `kBytes` of the means of all neighbours, of which `every_other`
/// keeps what is wanted. It goes from sample `i` for as long as those fit, and returns where it
/// stopped.
template <int kBytes, class T, class EveryOther>
HWY_INLINE Index halve_by_means(const T* upper, const T* lower, T* out, Index i, Index count,
                                EveryOther every_other) {
  constexpr int kChannels = 3;
  constexpr int kPixel = kChannels * sizeof(T);
  constexpr int kSamples = kBytes / sizeof(T);
  constexpr Index kStep = Index{(kBytes + kPixel) / (2 * kPixel)} * kChannels;
  const hn::FixedTag<T, kSamples> part;
  const hn::FixedTag<Byte, kBytes> bytes;
  const auto neighbours = [&](const T* in) PIXFUSE_INLINE_LAMBDA {
    look_ahead(in);
    if (2 * kStep * Index{sizeof(T)} > kCacheLine) look_ahead(in + kStep);
    return std::array{hn::LoadU(part, in), hn::LoadU(part, in + kChannels)};
  };
  for (; i + kSamples <= count; i += kStep) {
    const auto means = mean_of_four(neighbours(upper + 2 * i), neighbours(lower + 2 * i));
    look_ahead(out + i);
    hn::StoreU(hn::BitCast(part, every_other(hn::BitCast(bytes, means))), part, out + i);
  }
  return i;
}

/// From sample `i` on, without vectors.
template <class T>
HWY_INLINE void halve_samples(const T* upper, const T* lower, T* out, Index i, Index count,
                              int channels) {
  const auto mean = [](T a, T b) PIXFUSE_INLINE_LAMBDA {
    if constexpr (scalar::kIsReal<T>) return static_cast<T>((0.0 + a + b) / 2);
    return static_cast<T>((a + b + 1) / 2);
  };
  for (; i < count; ++i) {
    const Index first = 2 * i - i % channels;
    out[i] = mean(mean(upper[first], upper[first + channels]),
                  mean(lower[first], lower[first + channels]));
  }
}

template <class T, int kChannels>
void halve(const T* upper, const T* lower, T* out, Index pixels) {
  constexpr int kPixel = kChannels * sizeof(T);
  const Index count = pixels * kChannels;
  if (count < kLanes<T>) return halve_samples(upper, lower, out, 0, count, kChannels);
  if constexpr (kChannels != 3) {
    for_each_vector<T>(0, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      look_ahead(out + i);
      store(mean_of_four(even_and_odd<kPixel>(upper + 2 * i), even_and_odd<kPixel>(lower + 2 * i)),
            out + i);
    });
  } else {
    constexpr auto kSource = [](int byte) { return byte + byte / kPixel * kPixel; };
    Index i = 0;
    if constexpr (kPixel % 4 == 0 && kBlocks > 1) {
      const LaneOrder every_other([=](int lane) { return kSource(4 * lane) / 4 % kLanes<u32>; });
      i = halve_by_means<kLanes<Byte>>(upper, lower, out, i, count, every_other);
    }
    std::array<Byte, 16> picks{};
    HWY_UNROLL(16)
    for (int k = 0; k < 16; ++k) picks[k] = kSource(k) % 16;
    const auto order = hn::LoadU(hn::FixedTag<Byte, 16>(), picks.data());
    i = halve_by_means<16>(upper, lower, out, i, count, [&](auto means) PIXFUSE_INLINE_LAMBDA {
      return hn::TableLookupBytes(means, order);
    });
    halve_samples(upper, lower, out, i, count, kChannels);
  }
}

template <class T, class Rows, class Weights>
HWY_INLINE void blend_rows(const Rows& rows, Weights weights, T* out, Index count) {
  constexpr Index kStep = 4 * kLanes<Lane<T>>;
  const Index last = std::max<Index>(count - kStep, 0);
  // As `for_each_aligned_vector`.
  const auto early =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(out) / sizeof(T) % kLanes<T>);
  for (Index first = 0, next = kStep - early; first < count; first = next, next += kStep) {
    const Index i = std::min(first, last);
    for (Index k = 0; k < kStep; k += kCacheLine / sizeof(T)) look_ahead(out + i + k);
    blend<4>(
        weights, [&](Index k) PIXFUSE_INLINE_LAMBDA { return rows[k] + i; }, out + i);
  }
}

/// With the weights and the rows' addresses in registers.
template <std::size_t kTaps, class T>
void blend_few_rows(Terms<T> given_rows, const std::int32_t* given, T* out, Index count) {
  const auto rows = array_of<kTaps>([&](int k) PIXFUSE_INLINE_LAMBDA { return given_rows[k]; });
  const auto weights = array_of<kTaps>([&](int k) PIXFUSE_INLINE_LAMBDA { return given[k]; });
  blend_rows(rows, std::span(weights), out, count);
}

template <class T>
void down(Terms<T> rows, const std::int32_t* weights, int channels, T* out, Index pixels) {
  const Index count = pixels * channels;
  if (is_mean_of_two<T>({weights, rows.size()})) {
    const T* upper = rows[0];
    const T* lower = rows[1];
    return for_each_aligned_vector(out, count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      look_ahead(out + i);
      store(mean_of_two(load<T>(upper + i), load<T>(lower + i)), out + i);
    });
  }
  if constexpr (HWY_TARGET != HWY_EMU128) {
    if (rows.size() == 2) return blend_few_rows<2>(rows, weights, out, count);
    if (rows.size() == 4) return blend_few_rows<4>(rows, weights, out, count);
  }
  blend_rows(rows, std::span(weights, rows.size()), out, count);
}

template <class T>
void add_resampling(Kernels& all) {
  auto& kernels = all.get<ResampleKernels<T>>();
  kernels.bundle = bundle<T>;
  kernels.unbundle = unbundle<T>;
  kernels.along[0] = along<T>;
  kernels.along_upright = along_upright<T>;
  kernels.down[0] = down<T>;
  kernels.halve = {nullptr, halve<T, 1>, halve<T, 2>, halve<T, 3>, halve<T, 4>};
}

}  // namespace

void add_resample_vectors(Kernels& kernels) {
  add_resampling<u8>(kernels);
  add_resampling<u16>(kernels);
  add_resampling<f32>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
