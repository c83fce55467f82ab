// The sums of a window with a weight for every position. Each input row is padded and laid out
// once, and then serves every window that covers it. Results are made two rows at a time.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cpu/stages/points/chunks.hpp"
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
        weights_(weights_by_row(taps, input.window.x.side())),
        arithmetic_(weights_, kernels),
        rows_(input.window.y.side() + 1),
        terms_(weights_.places.size()) {}

  [[nodiscard]] std::int64_t shortfall() const { return arithmetic_.shortfall(); }

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    padded_.start(region.columns);
    samples_ = region.columns.size() * channels_;
    ring_.reserve(std::ssize(rows_), padded_.covered_samples());
    lower_.reserve(samples_);
    coming_ = frame.coming;
    first_row_ = region.rows.begin;
    to_come_ = input_.window().y.covered(region.rows);
  }

  const Byte* produce(Index y, Byte* out) override {
    if ((y - first_row_) % 2 == 1) {
      // Sums of integers are divided at once, while those of floats may be kept as samples.
      if (!scalar::kIsReal<Sum>) return bytes_at(lower_.data());
      copy_(bytes_at(lower_.data()), out, samples_ * Index{sizeof(Sum)});
      return out;
    }
    for (const Index end = input_.window().y.covered({y, y + 2}).end; to_come_.begin < end;)
      take_row(to_come_.begin++);
    // The ring is as tall as both windows, so the slot after the newest row has their first.
    for (const Element*& row : rows_) row = ring_.advance();
    const Element** term = terms_.data();
    for (const auto [row, column] : weights_.places) *term++ = rows_[row] + column * channels_;
    const auto weigh = [&](Index first, Index samples) {
      coming_->fetch_share(2, first, first + samples, samples_);
      arithmetic_.weigh(terms_, first, row_of<Sum>(out) + first, lower_.data() + first, samples);
    };
    for_each_chunk(samples_, weigh, kDenseChunk<Sample>);
    return out;
  }

 private:
  using Sample = typename Arithmetic::Sample;
  using Element = typename Arithmetic::Element;
  using Weight = typename Arithmetic::Weight;
  using Sum = typename Arithmetic::Sum;

  template <class Tap>
  static std::vector<Weights<Weight>> weights_by_row(std::span<const Tap> taps, std::size_t width) {
    std::vector<Weights<Weight>> rows;
    for (std::size_t first = 0; first < taps.size(); first += width) {
      rows.push_back(Arithmetic::weights(taps.subspan(first, width)));
    }
    return rows;
  }

  /// If the last result has no twin, the row before stands in for the one that is not there.
  void take_row(Index y) {
    if (y < to_come_.end) {
      copy_(bytes_at(input_.row(y)), bytes_at(padded_.inside()),
            input_.samples() * Index{sizeof(Sample)});
      padded_.pad();
    }
    arithmetic_.lay_out(padded_.covered(), channels_, ring_.advance(), padded_.covered_samples());
  }

  decltype(Kernels::copy) copy_;
  int channels_;
  WindowRows<Sample> input_;
  PaddedRow<Sample> padded_;
  TwinWeights<Weight> weights_;
  Arithmetic arithmetic_;
  Index samples_ = 0;
  Index first_row_ = 0;
  Span to_come_;  ///< The input rows not yet in the ring.
  Ring<Element> ring_;
  std::vector<const Element*> rows_;
  std::vector<const Element*> terms_;
  Buffer<Sum> lower_;
  const ComingRows* coming_ = nullptr;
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

StagePtr real_twin_sums(Summands input, std::span<const f32> taps, const Kernels& kernels) {
  return std::make_unique<DenseStage<InSingles<f32>>>(std::move(input), taps, kernels);
}

}  // namespace pixfuse::cpu
