// The ways to work out the sums of a dense window, from the fastest to the most general.
//
// Each names the `Sample` that it takes, the `Element` in which it keeps input rows, and the `Sum`
// that it gives. `weights` turns a row of taps into terms, `lay_out` turns a padded row into
// elements, and `weigh` sums the terms of all rows. The sums fall short of the true ones by
// `shortfall`.
#pragma once

#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "cpu/stages/rows/ring.hpp"
#include "cpu/stages/windows/taps.hpp"

namespace pixfuse::cpu {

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

  InBytePairs(std::vector<Weight> weights, const Kernels& kernels)
      : kernels_(kernels), weights_(std::move(weights)), groups_(1) {
    for (std::size_t k = 0; k < weights_.size(); ++k) {
      const SumRange term = range_of(weights_[k]);
      if (spread(groups_.back().range) + spread(term) > UINT16_MAX) groups_.push_back({.first = k});
      Group& group = groups_.back();
      ++group.count;
      group.range = {group.range.least + term.least, group.range.greatest + term.greatest};
      shortfall_ += term.least;
    }
  }

  void start(Index samples) {
    if (sizeof(Sum) == sizeof(u16)) return;
    parts_.reserve(std::ssize(groups_), samples);
    part_rows_.clear();
    for (Index g = 0; g < std::ssize(groups_); ++g) part_rows_.push_back(parts_.at(g));
  }

  void lay_out(const Byte* row, int channels, Element* out, Index count) const {
    kernels_.pair_as_bytes(row, channels, out, count);
  }

  void weigh(Terms<Element> terms, Sum* out, Index count) const {
    if constexpr (sizeof(Sum) == sizeof(u16)) {
      weigh_group(groups_.front(), terms, out, count);
    } else {
      Index g = 0;
      for (const Group& group : groups_) weigh_group(group, terms, parts_.at(g++), count);
      kernels_.get<SumKernels<u16, u32>>().add(part_rows_, out, count);
    }
  }

  [[nodiscard]] std::int64_t shortfall() const { return shortfall_; }

 private:
  struct Group {
    std::size_t first = 0;
    std::size_t count = 0;
    SumRange range = {};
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

  /// Counts from the group's least possible sum, so that the result needs no sign.
  void weigh_group(const Group& group, Terms<Element> terms, u16* out, Index count) const {
    kernels_.weigh_byte_pairs(terms.subspan(group.first, group.count),
                              weights_.data() + group.first, static_cast<u16>(-group.range.least),
                              out, count);
  }

  const Kernels& kernels_;
  std::vector<Weight> weights_;
  std::vector<Group> groups_;
  std::int64_t shortfall_ = 0;
  Ring<u16> parts_;
  std::vector<const u16*> part_rows_;
};

/// Two taps at a time, into 32 bits.
class InPairs {
 public:
  using Sample = u8;
  using Element = Pair;
  using Weight = Pair;
  using Sum = u32;

  static Weights<Weight> weights(TapSpan taps) { return paired_weights<Weight>(taps); }

  InPairs(std::vector<Weight> weights, const Kernels& kernels)
      : kernels_(kernels), weights_(std::move(weights)) {}

  static void start(Index /*samples*/) {}
  void lay_out(const Byte* row, int channels, Element* out, Index count) const {
    kernels_.pair_bytes(row, channels, out, count);
  }
  void weigh(Terms<Element> terms, Sum* out, Index count) const {
    kernels_.weigh_pairs(terms, weights_.data(), out, count);
  }
  static std::int64_t shortfall() { return 0; }

 private:
  const Kernels& kernels_;
  std::vector<Weight> weights_;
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

  InSingles(std::vector<Weight> weights, const Kernels& kernels)
      : weigh_(kernels.get<SumKernels<Sum, Sum>>().weigh), weights_(std::move(weights)) {}

  static void start(Index /*samples*/) {}
  static void lay_out(const Sample* row, int /*channels*/, Element* out, Index count) {
    std::memcpy(out, row, count * sizeof(Sample));
  }
  void weigh(Terms<Element> terms, Sum* out, Index count) const {
    weigh_(terms, weights_.data(), out, count);
  }
  static std::int64_t shortfall() { return 0; }

 private:
  WeighKernel<Sum, Sum> weigh_;
  std::vector<Weight> weights_;
};

}  // namespace pixfuse::cpu
