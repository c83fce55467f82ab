// Otsu's level: the lowest from 1 up that gives the greatest variance between the samples below it
// and the rest. Candidates are compared exactly.
#pragma once

#include "primitives/scalar/binning.hpp"
#include "primitives/scalar/summary.hpp"

namespace pixfuse::scalar {

/// The number and the sum of some samples.
struct Mass {
  i64 count;
  i64 sum;

  Mass operator+(Mass more) const { return {count + more.count, sum + more.sum}; }
};

/// A level, and its variance as `gap² / weight`, up to a factor that all levels share.
class Split {
 public:
  Split(int level, Mass below, Mass all)
      : level_(level),
        gap_(i128{all.sum} * below.count - i128{all.count} * below.sum),
        weight_(greatest<i128>(i128{below.count} * (all.count - below.count), 1)) {}

  /// If this does not beat a split, none of the levels from `first + 1` on does that moves only
  /// samples of `share` below it.
  static Split bound(int first, Mass below, Mass share, Mass all) {
    Split most(first + 1, below, all);
    // A sample adds its distance below the mean to the gap, and the weight is least at an end.
    most.gap_ += share.count * greatest<i128>(all.sum - i128{all.count} * first, 0);
    most.weight_ = least(most.weight_, Split(0, below + share, all).weight_);
    return most;
  }

  [[nodiscard]] int level() const { return level_; }

  [[nodiscard]] bool beats(const Split& other) const {
    if (gap_ == other.gap_ && weight_ == other.weight_) return level_ < other.level_;
    const double mine = to_double(gap_) * to_double(gap_) * to_double(other.weight_);
    const double theirs = to_double(other.gap_) * to_double(other.gap_) * to_double(weight_);
    if (magnitude(mine - theirs) > 1e-12 * mine) return mine > theirs;
    return beats_exactly(other);
  }

 private:
  static constexpr int kDigits = 12;

  /// Base 2^32, the lowest first.
  struct Digits {
    u32 digit[kDigits];
  };

  /// It is rare, and so long that each copy of it would slow a GPU's compiler.
  [[nodiscard]] __attribute__((noinline)) bool beats_exactly(const Split& other) const {
    const Digits exactly_mine = product(gap_, gap_, other.weight_);
    const Digits exactly_theirs = product(other.gap_, other.gap_, weight_);
    for (int i = kDigits - 1; i >= 0; --i) {
      if (exactly_mine.digit[i] != exactly_theirs.digit[i]) {
        return exactly_mine.digit[i] > exactly_theirs.digit[i];
      }
    }
    return level_ < other.level_;
  }

  static Digits times(const Digits& number, i128 factor) {
    Digits result{};
    for (int i = 0; factor > 0; ++i, factor >>= 32) {
      u64 carry = 0;
      for (int j = 0; i + j < kDigits; ++j, carry >>= 32) {
        carry += u64{number.digit[j]} * static_cast<u32>(factor) + result.digit[i + j];
        result.digit[i + j] = static_cast<u32>(carry);
      }
    }
    return result;
  }

  static Digits product(i128 a, i128 b, i128 c) { return times(times(times({{1}}, a), b), c); }

  int level_;
  i128 gap_;  ///< Never negative.
  i128 weight_;
};

inline Mass mass_of(const Total* bins, int first, int end) {
  Mass mass{0, 0};
  for (int value = first; value < end; ++value) {
    const auto count = static_cast<i64>(bins[value].whole());
    mass.count += count;
    mass.sum += count * value;
  }
  return mass;
}

/// The best of the levels from `first + 1` to `end`. `below` is the mass of the bins before
/// `first`. A level past the last bin parts nothing, and so never beats another.
inline Split best_split(const Total* bins, int first, int end, Mass below, Mass all) {
  Split best(first + 1, {0, 0}, all);
  for (int value = first; value < end; ++value) {
    const Mass bin = mass_of(bins, value, value + 1);
    if (bin.count == 0 && value > first) continue;
    below = below + bin;
    if (const Split next(value + 1, below, all); next.beats(best)) best = next;
  }
  return best;
}

/// The level of a float image, from that of its bins. A flat image has no split, and is white if it
/// is above 0, as an integer one is.
inline float real_level(int level, const Binning& binning) {
  return binning.scale > 0 ? binning.start_of(level) : float_of(1);
}

}  // namespace pixfuse::scalar
