// A separable window: sums down each column, then along the row, in the narrowest type that holds
// them. Nothing is rounded in between, so the order does not show in the result.
#include <utility>
#include <vector>

#include "cpu/stages/ladder.hpp"
#include "cpu/stages/padded_row.hpp"
#include "cpu/stages/sums_row.hpp"
#include "cpu/stages/taps.hpp"
#include "cpu/stages/window_rows.hpp"

namespace pixfuse::cpu {
namespace {

const Separable& taps_of(const plan::Operation& operation) {
  return std::get<Separable>(std::get<Linear>(operation.primitive).weights);
}

/// The first half: a padded row of the weighted sums of columns.
template <class Sum>
class ColumnSums {
 public:
  ColumnSums(StagePtr input, const plan::Operation& operation, const Kernels& kernels)
      : kernels_(kernels.sums<Sum>()),
        input_(std::move(input), operation),
        weights_(single_weights<Sum>(taps_of(operation).column)),
        rows_(weights_.places.size()),
        slides_(rows_.size() > 2 && all_ones(taps_of(operation).column)),
        sums_(input_.footprint(), operation.input.channels, total(taps_of(operation).column)) {}

  void start(const Strip& strip, const Region& region) {
    input_.start(strip, region);
    sums_.start(region.columns);
    first_row_ = region.rows.begin;
  }

  void move_to(Index y) {
    const Span window = input_.footprint().y.covered({y, y + 1});
    if (slides_ && y > first_row_) {
      const Byte* entering = input_.row(window.end - 1);
      kernels_.slide(entering, input_.row(window.begin - 1), sums_.inside(), input_.samples());
    } else {
      for (std::size_t k = 0; k < rows_.size(); ++k) {
        rows_[k] = input_.row(window.begin + weights_.places[k]);
      }
      kernels_.weigh_bytes(rows_, weights_.values.data(), sums_.inside(), input_.samples());
    }
    sums_.pad();
  }

  [[nodiscard]] const PaddedRow<Sum>& row() const { return sums_; }

 private:
  SumKernels<Sum> kernels_;
  WindowRows input_;
  Weights<Sum> weights_;
  std::vector<const Byte*> rows_;
  bool slides_;  ///< With equal taps, a sum follows from the one above, however tall the window.
  PaddedRow<Sum> sums_;
  Index first_row_ = 0;
};

// The second half comes in three kinds. Each is bound to the column sums by `start`, and then
// `run` gives the finished sums of whichever row those hold.

/// Taps that are all 1.
template <class Sum>
class EqualTaps {
 public:
  using Column = Sum;

  EqualTaps(TapSpan taps, int channels, const Kernels& kernels)
      : ladder_(kernels.sums<Sum>().add, static_cast<int>(taps.size()), channels) {}

  void start(const PaddedRow<Sum>& row, Index pixels) { ladder_.start(row.covered(), pixels); }
  void run(SumsRow<Sum>& out) { ladder_.run(out.data()); }
  static std::int64_t shortfall(TapSpan /*taps*/) { return 0; }

 private:
  Ladder<Sum> ladder_;
};

/// Any taps, with a product for each.
template <class Sum>
class SingleTaps {
 public:
  using Column = Sum;

  SingleTaps(TapSpan taps, int channels, const Kernels& kernels)
      : weigh_(kernels.sums<Sum>().weigh),
        weights_(single_weights<Sum>(taps)),
        channels_(channels) {}

  void start(const PaddedRow<Sum>& row, Index /*pixels*/) {
    terms_.clear();
    for (const int place : weights_.places) terms_.push_back(row.covered() + place * channels_);
  }
  void run(SumsRow<Sum>& out) { weigh_(terms_, weights_.values.data(), out.data(), out.samples()); }
  static std::int64_t shortfall(TapSpan /*taps*/) { return 0; }

 private:
  WeighKernel<Sum, Sum> weigh_;
  Weights<Sum> weights_;
  Index channels_;
  std::vector<const Sum*> terms_;
};

/// From column sums of 16 bits to sums of 32, two taps at a time. Most Gaussians come this way.
class PairedTaps {
 public:
  using Column = std::uint16_t;

  PairedTaps(TapSpan taps, int channels, const Kernels& kernels)
      : kernels_(kernels), weights_(paired_weights<Pair>(taps)), channels_(channels) {}

  void start(const PaddedRow<Column>& row, Index /*pixels*/) {
    row_ = &row;
    const Pair* pairs = pairs_.reserve(row.covered_samples());
    terms_.clear();
    for (const Index place : weights_.places) terms_.push_back(pairs + place * channels_);
  }
  void run(SumsRow<std::uint32_t>& out) {
    kernels_.pair_sums(row_->covered(), channels_, pairs_.data(), row_->covered_samples());
    kernels_.weigh_pairs(terms_, weights_.values.data(), out.data(), out.samples());
  }
  static std::int64_t shortfall(TapSpan taps) { return kPairOffset * total(taps); }

 private:
  const Kernels& kernels_;
  Weights<Pair> weights_;
  int channels_;
  const PaddedRow<Column>* row_ = nullptr;
  Buffer<Pair> pairs_;
  std::vector<const Pair*> terms_;
};

template <class Along, class Sum>
class SeparableStage final : public Stage {
 public:
  SeparableStage(StagePtr input, const plan::Operation& operation, const Kernels& kernels)
      : columns_(std::move(input), operation, kernels),
        along_(taps_of(operation).row, operation.input.channels, kernels),
        sums_(operation, kernels, Along::shortfall(taps_of(operation).row)) {}

  void start(const Strip& strip, const Region& region) override {
    columns_.start(strip, region);
    along_.start(columns_.row(), region.columns.size());
    sums_.start(region.columns);
  }

  const Byte* produce(Index y, Byte* out) override {
    columns_.move_to(y);
    along_.run(sums_);
    sums_.divide(y, out);
    return out;
  }

 private:
  ColumnSums<typename Along::Column> columns_;
  Along along_;
  SumsRow<Sum> sums_;
};

template <class Sum>
StagePtr stage_summing_in(StagePtr input, const plan::Operation& operation,
                          const Kernels& kernels) {
  const Separable& taps = taps_of(operation);
  if (all_ones(taps.row)) {
    return std::make_unique<SeparableStage<EqualTaps<Sum>, Sum>>(std::move(input), operation,
                                                                 kernels);
  }
  if constexpr (std::is_same_v<Sum, std::uint32_t>) {
    if (std::in_range<PairedTaps::Column>(255 * total(taps.column))) {
      return std::make_unique<SeparableStage<PairedTaps, Sum>>(std::move(input), operation,
                                                               kernels);
    }
  }
  return std::make_unique<SeparableStage<SingleTaps<Sum>, Sum>>(std::move(input), operation,
                                                                kernels);
}

}  // namespace

StagePtr separable_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  const auto& linear = std::get<Linear>(operation.primitive);
  const auto make = fits<std::uint16_t>(linear)   ? stage_summing_in<std::uint16_t>
                    : fits<std::uint32_t>(linear) ? stage_summing_in<std::uint32_t>
                                                  : stage_summing_in<std::uint64_t>;
  return make(std::move(input), operation, kernels);
}

}  // namespace pixfuse::cpu
