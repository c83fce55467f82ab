// The ways to work out the sums of a dense window, from the fastest to the most general.
//
// Each names the `Sample` that it takes, the `Element` in which it keeps input rows, and the `Sum`
// that it gives. `weights` turns a row of taps into terms, `lay_out` turns a padded row into
// elements, and `weigh` sums the terms for two rows of results. The sums fall short of the true
// ones by `shortfall`. The `TwinWeights` must outlive it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "cpu/stages/rows/ring.hpp"
#include "cpu/stages/windows/twin_weights.hpp"

namespace pixfuse::cpu {

/// The most samples that `weigh` takes at once: a few cache lines of the image, and sums that stay
/// in the first cache.
template <class Sample>
inline constexpr Index kDenseChunk = std::max<Index>(512 / sizeof(Sample), 2 * kLeastRun);

/// Small taps, two at a time, into 16 bits. Where the whole sum needs more, the terms are summed in
/// groups that do not, and the groups then added up.
template <class SumType>
class InBytePairs {
 public:
  using Sample = u8;
  using Element = BytePair;
  using Weight = BytePair;
  using Sum = SumType;

  static Weights<Weight> weights(TapSpan taps) { return paired_weights<Weight>(taps); }

  InBytePairs(const TwinWeights<Weight>& weights, const Kernels& kernels)
      : kernels_(kernels), groups_(1) {
    const std::size_t lower_first = weights.places.size() - weights.lower.size();
    for (std::size_t k = 0; k < weights.places.size(); ++k) {
      const std::array pairs{k < weights.upper.size() ? &weights.upper[k] : nullptr,
                             k >= lower_first ? &weights.lower[k - lower_first] : nullptr};
      const auto& [upper, lower] = groups_.back().twins;
      if (!upper.has_room(pairs[0]) || !lower.has_room(pairs[1])) groups_.push_back({.first = k});
      ++groups_.back().count;
      for (const int twin : {0, 1}) groups_.back().twins[twin].add(pairs[twin]);
    }
    parts_.reserve(2 * std::ssize(groups_), kDenseChunk<Sample>);
    for (const Group& group : groups_) {
      shortfall_ += group.twins[0].range.least;
      for (std::vector<u16*>& rows : part_rows_) rows.push_back(parts_.advance());
    }
  }

  void lay_out(const Byte* row, int channels, Element* out, Index count) const {
    kernels_.pair_as_bytes(row, channels, out, count);
  }

  void weigh(Terms<Element> terms, Index first, Sum* upper, Sum* lower, Index count) const {
    if constexpr (sizeof(Sum) == sizeof(u16)) {
      weigh_group(groups_.front(), terms, first, upper, lower, count);
    } else {
      for (std::size_t g = 0; g < groups_.size(); ++g)
        weigh_group(groups_[g], terms, first, part_rows_[0][g], part_rows_[1][g], count);
      const auto add = kernels_.get<SumKernels<u16, u32>>().add;
      add({part_rows_[0].data(), groups_.size()}, upper, count);
      add({part_rows_[1].data(), groups_.size()}, lower, count);
    }
  }

  [[nodiscard]] std::int64_t shortfall() const { return shortfall_; }

 private:
  /// What one of the twins takes of a group's terms. A pair that it does not take is null.
  struct Share {
    [[nodiscard]] bool has_room(const Weight* pair) const {
      return pair == nullptr || spread(range) + spread(range_of(*pair)) <= UINT16_MAX;
    }

    void add(const Weight* pair) {
      if (pair == nullptr) return;
      const SumRange term = range_of(*pair);
      range = {range.least + term.least, range.greatest + term.greatest};
      weights.push_back(*pair * 0x1'0001U);
    }

    /// Counts from the least possible sum, so that the result needs no sign.
    [[nodiscard]] Twin<u32, u16> into(u16* out) const {
      return {weights, out, static_cast<u16>(-range.least)};
    }

    std::vector<u32> weights;
    SumRange range = {};
  };

  struct Group {
    std::size_t first = 0;
    std::size_t count = 0;
    std::array<Share, 2> twins = {};
  };

  static std::int64_t spread(const SumRange& range) { return range.greatest - range.least; }

  static SumRange range_of(Weight pair) {
    SumRange range;
    for (const std::int64_t tap :
         {static_cast<std::int8_t>(pair), static_cast<std::int8_t>(pair >> 8)}) {
      (tap < 0 ? range.least : range.greatest) += 255 * tap;
    }
    return range;
  }

  void weigh_group(const Group& group, Terms<Element> terms, Index first, u16* upper, u16* lower,
                   Index count) const {
    kernels_.weigh_byte_pair_twins(terms.subspan(group.first, group.count), first,
                                   group.twins[0].into(upper), group.twins[1].into(lower), count);
  }

  const Kernels& kernels_;
  std::vector<Group> groups_;
  std::int64_t shortfall_ = 0;
  Ring<u16> parts_;
  std::array<std::vector<u16*>, 2> part_rows_;  ///< For each twin and group.
};

/// Two taps at a time, into 32 bits.
class InPairs {
 public:
  using Sample = u8;
  using Element = Pair;
  using Weight = Pair;
  using Sum = u32;

  static Weights<Weight> weights(TapSpan taps) { return paired_weights<Weight>(taps); }

  InPairs(const TwinWeights<Weight>& weights, const Kernels& kernels)
      : kernels_(kernels), weights_(weights) {}

  void lay_out(const Byte* row, int channels, Element* out, Index count) const {
    kernels_.pair_bytes(row, channels, out, count);
  }
  void weigh(Terms<Element> terms, Index first, Sum* upper, Sum* lower, Index count) const {
    kernels_.weigh_pair_twins(terms, first, {weights_.upper, upper}, {weights_.lower, lower},
                              count);
  }
  static std::int64_t shortfall() { return 0; }

 private:
  const Kernels& kernels_;
  const TwinWeights<Weight>& weights_;
};

/// One tap at a time, on samples that are widened already.
template <class Number>
class InSingles {
 public:
  using Sample = Number;
  using Element = Number;
  using Weight = Number;
  using Sum = Number;

  static Weights<Weight> weights(TapSpan taps) { return single_weights<Weight>(taps); }

  /// Zeros count, since they make a NaN of an infinity.
  static Weights<Weight> weights(std::span<const f32> taps) {
    Weights<Weight> all{{taps.begin(), taps.end()}, std::vector<int>(taps.size())};
    std::iota(all.places.begin(), all.places.end(), 0);
    return all;
  }

  InSingles(const TwinWeights<Weight>& weights, const Kernels& kernels)
      : weigh_(kernels.get<SumKernels<Sum, Sum>>().weigh_twins), weights_(weights) {}

  static void lay_out(const Sample* row, int /*channels*/, Element* out, Index count) {
    std::memcpy(out, row, count * sizeof(Sample));
  }
  void weigh(Terms<Element> terms, Index first, Sum* upper, Sum* lower, Index count) const {
    weigh_(terms, first, {weights_.upper, upper}, {weights_.lower, lower}, count);
  }
  static std::int64_t shortfall() { return 0; }

 private:
  TwinKernel<Sum, Sum, Sum> weigh_;
  const TwinWeights<Weight>& weights_;
};

}  // namespace pixfuse::cpu
