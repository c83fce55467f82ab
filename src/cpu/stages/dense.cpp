// A window with a weight for every position. Each input row is padded and laid out once, and then
// serves every window that covers it.
#include <cstring>
#include <utility>
#include <vector>

#include "cpu/stages/padded_row.hpp"
#include "cpu/stages/sums_row.hpp"
#include "cpu/stages/taps.hpp"
#include "cpu/stages/window_rows.hpp"

namespace pixfuse::cpu {
namespace {

/// The usual arithmetic: two taps at a time, into 32 bits.
struct InPairs {
  using Element = Pair;
  using Sum = std::uint32_t;

  static Weights<Pair> weights(TapSpan taps) { return paired_weights(taps); }
  static auto weigh(const Kernels& kernels) { return kernels.weigh_pairs; }
  static void lay_out(const Kernels& kernels, const PaddedRow<Byte>& row, int channels, Pair* out) {
    kernels.pair_bytes(row.covered(), channels, out, row.covered_samples());
  }
};

/// For taps whose sums outgrow 32 bits.
struct Wide {
  using Element = Byte;
  using Sum = std::uint64_t;

  static Weights<Sum> weights(TapSpan taps) { return single_weights<Sum>(taps); }
  static auto weigh(const Kernels& kernels) { return kernels.sums64.weigh_bytes; }
  static void lay_out(const Kernels& /*kernels*/, const PaddedRow<Byte>& row, int /*channels*/,
                      Byte* out) {
    std::memcpy(out, row.covered(), row.covered_samples());
  }
};

template <class Arithmetic>
class DenseStage final : public Stage {
 public:
  DenseStage(StagePtr input, const plan::Operation& operation, const Kernels& kernels)
      : kernels_(kernels),
        channels_(operation.input.channels),
        input_(std::move(input), operation),
        padded_(input_.footprint(), channels_),
        sums_(operation, kernels) {
    const TapSpan taps = std::get<Dense>(std::get<Linear>(operation.primitive).weights).taps;
    const std::size_t width = input_.footprint().x.side();
    for (std::size_t first = 0; first < taps.size(); first += width) {
      auto row = Arithmetic::weights(taps.subspan(first, width));
      weights_.insert(weights_.end(), row.values.begin(), row.values.end());
      places_.push_back(std::move(row.places));
    }
    terms_.resize(weights_.size());
  }

  void start(const Strip& strip, const Region& region) override {
    input_.start(strip, region);
    padded_.start(region.columns);
    sums_.start(region.columns);
    ring_.reserve(std::ssize(places_), padded_.covered_samples());
    next_ = input_.footprint().y.covered(region.rows).begin;
  }

  const Byte* produce(Index y, Byte* out) override {
    const Span window = input_.footprint().y.covered({y, y + 1});
    for (; next_ < window.end; ++next_) {
      std::memcpy(padded_.inside(), input_.row(next_), input_.samples());
      padded_.pad();
      Arithmetic::lay_out(kernels_, padded_, channels_, ring_.at(ring_.slot(next_)));
    }
    auto term = terms_.begin();
    for (Index j = 0; j < window.size(); ++j) {
      const Element* row = ring_.at(ring_.slot(window.begin + j));
      for (const Index place : places_[j]) *term++ = row + place * channels_;
    }
    Arithmetic::weigh(kernels_)(terms_, weights_.data(), sums_.data(), sums_.samples());
    sums_.divide(y, out);
    return out;
  }

 private:
  using Element = typename Arithmetic::Element;
  using Sum = typename Arithmetic::Sum;

  const Kernels& kernels_;
  int channels_;
  WindowRows input_;
  PaddedRow<Byte> padded_;
  Ring<Element> ring_;
  Index next_ = 0;                        ///< The first row not yet in the ring.
  std::vector<std::vector<int>> places_;  ///< Of the terms, for each row of the window.
  std::vector<Sum> weights_;
  std::vector<const Element*> terms_;
  SumsRow<Sum> sums_;
};

}  // namespace

StagePtr dense_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  if (fits<InPairs::Sum>(std::get<Linear>(operation.primitive))) {
    return std::make_unique<DenseStage<InPairs>>(std::move(input), operation, kernels);
  }
  return std::make_unique<DenseStage<Wide>>(std::move(input), operation, kernels);
}

}  // namespace pixfuse::cpu
