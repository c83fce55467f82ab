// The sums of a window with a weight for every position. Each input row is padded and laid out
// once, and then serves every window that covers it.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/dense_arithmetic.hpp"
#include "cpu/stages/windows/sums.hpp"

namespace pixfuse::cpu {
namespace {

template <class Arithmetic>
class DenseStage final : public Stage {
 public:
  template <class Tap>
  DenseStage(Summands input, std::span<const Tap> taps, const Kernels& kernels)
      : copy_(kernels.copy),
        channels_(input.window.channels),
        input_(std::move(input.stage), input.window),
        padded_(input.window),
        rows_(weights_by_row(taps, input.window.x.side())),
        arithmetic_(all_values(rows_), kernels) {}

  [[nodiscard]] std::int64_t shortfall() const { return arithmetic_.shortfall(); }

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    padded_.start(region.columns);
    samples_ = region.columns.size() * channels_;
    arithmetic_.start(samples_);
    ring_.reserve(std::ssize(rows_), padded_.covered_samples());
    next_ = input_.window().y.covered(region.rows).begin;
  }

  const Byte* produce(Index y, Byte* out) override {
    // The ring is as tall as the window, so the slot after the newest row has the window's first.
    for (const Index end = input_.window().y.covered({y, y + 1}).end; next_ < end; ++next_) {
      copy_(bytes_at(input_.row(next_)), bytes_at(padded_.inside()),
            input_.samples() * Index{sizeof(Sample)});
      padded_.pad();
      arithmetic_.lay_out(padded_.covered(), channels_, ring_.advance(), padded_.covered_samples());
    }
    terms_.clear();
    for (const RowWeights& weights : rows_) {
      const Element* row = ring_.advance();
      for (const Index place : weights.places) terms_.push_back(row + place * channels_);
    }
    arithmetic_.weigh(terms_, row_of<typename Arithmetic::Sum>(out), samples_);
    return out;
  }

 private:
  using Sample = typename Arithmetic::Sample;
  using Element = typename Arithmetic::Element;
  using RowWeights = Weights<typename Arithmetic::Weight>;

  template <class Tap>
  static std::vector<RowWeights> weights_by_row(std::span<const Tap> taps, std::size_t width) {
    std::vector<RowWeights> rows;
    for (std::size_t first = 0; first < taps.size(); first += width) {
      rows.push_back(Arithmetic::weights(taps.subspan(first, width)));
    }
    return rows;
  }

  static auto all_values(const std::vector<RowWeights>& rows) {
    std::vector<typename Arithmetic::Weight> all;
    for (const RowWeights& row : rows) all.insert(all.end(), row.values.begin(), row.values.end());
    return all;
  }

  decltype(Kernels::copy) copy_;
  int channels_;
  WindowRows<Sample> input_;
  PaddedRow<Sample> padded_;
  std::vector<RowWeights> rows_;
  Arithmetic arithmetic_;
  Index samples_ = 0;
  Ring<Element> ring_;
  Index next_ = 0;  ///< The first row not yet in the ring.
  std::vector<const Element*> terms_;
};

template <class Arithmetic>
Sums sums_by(Summands input, TapSpan taps, const Kernels& kernels) {
  auto stage = std::make_unique<DenseStage<Arithmetic>>(
      widened(std::move(input), kNumber<typename Arithmetic::Sample>, kernels), taps, kernels);
  const std::int64_t shortfall = stage->shortfall();
  return {std::move(stage), shortfall};
}

/// Whether the taps fit bytes, and would make few groups of several terms each.
bool suit_byte_pairs(TapSpan taps) {
  constexpr std::int64_t kPerGroup = UINT16_MAX / 255;
  constexpr std::int64_t kMostGroups = 16;
  constexpr std::int64_t kLeastTapsPerGroup = 12;
  std::int64_t magnitude = 0;
  for (const std::int64_t tap : taps) {
    if (std::abs(tap) > kMostInHalf<BytePair>) return false;
    magnitude += std::abs(tap);
  }
  const auto groups =
      std::clamp<std::int64_t>(std::ssize(taps) / kLeastTapsPerGroup, 1, kMostGroups);
  return magnitude <= kPerGroup * groups;
}

}  // namespace

Sums dense_sums(Summands input, const Dense& taps, Number sum, const Kernels& kernels) {
  auto make =
      with_one_of<u64, f64, u32>(sum, []<class Sum>(Sum) { return sums_by<InSingles<Sum>>; });
  if (input.window.number == Number::u8 && bytes_of(sum) < 8) {
    make = suit_byte_pairs(taps.taps) ? sums_by<InBytePairs<u32>> : sums_by<InPairs>;
    if (sum == Number::u16) make = sums_by<InBytePairs<u16>>;
  }
  return make(std::move(input), taps.taps, kernels);
}

StagePtr real_dense_sums(Summands input, std::span<const f32> taps, const Kernels& kernels) {
  return std::make_unique<DenseStage<InSingles<f32>>>(std::move(input), taps, kernels);
}

}  // namespace pixfuse::cpu
