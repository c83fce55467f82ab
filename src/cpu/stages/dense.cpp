// A window with a weight for every position. Each input row is padded and laid out once, and then
// serves every window that covers it.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cpu/stages/dense_arithmetic.hpp"
#include "cpu/stages/padded_row.hpp"
#include "cpu/stages/sums_row.hpp"
#include "cpu/stages/window_rows.hpp"

namespace pixfuse::cpu {
namespace {

template <class Arithmetic>
class DenseStage final : public Stage {
 public:
  DenseStage(StagePtr input, const plan::Operation& operation, const Kernels& kernels)
      : copy_(kernels.copy),
        channels_(operation.input.channels),
        input_(std::move(input), operation),
        padded_(input_.footprint(), channels_),
        rows_(weights_by_row(std::get<Linear>(operation.primitive))),
        arithmetic_(all_values(rows_), kernels),
        sums_(operation, kernels, arithmetic_.shortfall()) {}

  void start(const Strip& strip, const Region& region) override {
    input_.start(strip, region);
    padded_.start(region.columns);
    sums_.start(region.columns);
    arithmetic_.start(sums_.samples());
    ring_.reserve(std::ssize(rows_), padded_.covered_samples());
    next_ = input_.footprint().y.covered(region.rows).begin;
  }

  const Byte* produce(Index y, Byte* out) override {
    // The ring is as tall as the window, so the slot after the newest row has the window's first.
    for (const Index end = input_.footprint().y.covered({y, y + 1}).end; next_ < end; ++next_) {
      copy_(input_.row(next_), padded_.inside(), input_.samples());
      padded_.pad();
      arithmetic_.lay_out(padded_.covered(), channels_, ring_.advance(), padded_.covered_samples());
    }
    terms_.clear();
    for (const RowWeights& weights : rows_) {
      const Element* row = ring_.advance();
      for (const Index place : weights.places) terms_.push_back(row + place * channels_);
    }
    arithmetic_.weigh(terms_, sums_.data(), sums_.samples());
    sums_.divide(y, out);
    return out;
  }

 private:
  using Element = typename Arithmetic::Element;
  using RowWeights = Weights<typename Arithmetic::Weight>;

  static std::vector<RowWeights> weights_by_row(const Linear& linear) {
    const TapSpan taps = std::get<Dense>(linear.weights).taps;
    const std::size_t width = linear.reach.width();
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
  WindowRows input_;
  PaddedRow<Byte> padded_;
  std::vector<RowWeights> rows_;
  Arithmetic arithmetic_;
  SumsRow<typename Arithmetic::Sum> sums_;
  Ring<Element> ring_;
  Index next_ = 0;  ///< The first row not yet in the ring.
  std::vector<const Element*> terms_;
};

template <class Arithmetic>
StagePtr stage_with(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  return std::make_unique<DenseStage<Arithmetic>>(std::move(input), operation, kernels);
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

StagePtr dense_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  const auto& linear = std::get<Linear>(operation.primitive);
  auto make = stage_with<InWideSums>;
  if (fits<std::uint32_t>(linear)) make = stage_with<InPairs>;
  if (fits<std::uint32_t>(linear) && suit_byte_pairs(std::get<Dense>(linear.weights).taps)) {
    make = fits<std::uint16_t>(linear) ? stage_with<InBytePairs<std::uint16_t>>
                                       : stage_with<InBytePairs<std::uint32_t>>;
  }
  return make(std::move(input), operation, kernels);
}

}  // namespace pixfuse::cpu
