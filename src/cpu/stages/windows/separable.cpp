// The sums of a separable window of integers: down each column, then along the row, in the
// narrowest numbers that hold them. Nothing is rounded in between, so the order does not show in
// the result.
#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/along.hpp"
#include "cpu/stages/windows/sums.hpp"
#include "cpu/stages/windows/taps.hpp"

namespace pixfuse::cpu {
namespace {

/// Around a middle tap that is not 0, so that the taps that count are odd in number too.
bool is_mirrored(TapSpan taps) {
  return taps.size() % 2 == 1 && taps[taps.size() / 2] != 0 &&
         std::equal(taps.begin(), taps.end(), taps.rbegin());
}

/// The first half: a padded row of the weighted sums of columns.
template <class T, class Sum>
class ColumnSums {
 public:
  ColumnSums(Summands input, TapSpan taps, const Kernels& kernels)
      : kernels_(kernels.get<SumKernels<T, Sum>>()),
        input_(std::move(input.stage), input.window),
        weights_(single_weights<Sum>(taps)),
        rows_(weights_.places.size()),
        slides_(rows_.size() > 2 && all_ones(taps)),
        sums_(input.window, static_cast<Sum>(total(taps))) {
    if constexpr (std::is_same_v<T, u8> && std::is_same_v<Sum, u32>) {
      if (is_mirrored(taps) && std::ranges::max(taps) <= kMostInHalf<Pair>)
        kernels_.weigh = kernels.get<PairKernels>().weigh_mirrored;
    }
  }

  void start(const Frame& frame, const Region& region) {
    input_.start(frame, region);
    sums_.start(region.columns);
    first_row_ = region.rows.begin;
  }

  void move_to(Index y) {
    const Span window = input_.window().y.covered({y, y + 1});
    if (slides_ && y > first_row_) {
      const T* entering = input_.row(window.end - 1);
      kernels_.slide(entering, input_.row(window.begin - 1), sums_.inside(), input_.samples());
    } else {
      for (std::size_t k = 0; k < rows_.size(); ++k)
        rows_[k] = input_.row(window.begin + weights_.places[k]);
      kernels_.weigh(rows_, weights_.values.data(), sums_.inside(), input_.samples());
    }
    sums_.pad();
  }

  [[nodiscard]] const PaddedRow<Sum>& row() const { return sums_; }

 private:
  SumKernels<T, Sum> kernels_;
  WindowRows<T> input_;
  Weights<Sum> weights_;
  std::vector<const T*> rows_;
  bool slides_;  ///< With equal taps, a sum follows from the one above, however tall the window.
  PaddedRow<Sum> sums_;
  Index first_row_ = 0;
};

template <class T, class Column>
class SeparableStage final : public Stage {
 public:
  SeparableStage(Summands input, TapSpan column, std::unique_ptr<Along> along,
                 const Kernels& kernels)
      : columns_(std::move(input), column, kernels), along_(std::move(along)) {}

  void start(const Frame& frame, const Region& region) override {
    columns_.start(frame, region);
    along_->start(bytes_at(columns_.row().covered()), region.columns.size());
  }

  const Byte* produce(Index y, Byte* out) override {
    columns_.move_to(y);
    along_->run(out);
    return out;
  }

 private:
  ColumnSums<T, Column> columns_;
  std::unique_ptr<Along> along_;
};

}  // namespace

Sums separable_sums(Summands input, const Separable& taps, Number sum, const Kernels& kernels) {
  const Window window = input.window;
  const auto columns_fit = [&, greatest = input.greatest](std::int64_t most) {
    return total(taps.column) <= most / greatest;
  };
  const auto stage = [&]<class T, class Column>(T, Column,
                                                std::unique_ptr<Along> along) -> StagePtr {
    return std::make_unique<SeparableStage<T, Column>>(
        widened(std::move(input), kNumber<T>, kernels), taps.column, std::move(along), kernels);
  };
  if (sum == Number::u32 && window.number == Number::u8 && columns_fit(UINT16_MAX) &&
      !all_ones(taps.row)) {
    return {stage(u8{}, u16{}, along_in_pairs(taps.row, window.channels, kernels)),
            kPairOffset * total(taps.row)};
  }
  if (sum == Number::f64 && window.number == Number::u8 && columns_fit((1 << 2 * kDigitBits) - 1) &&
      total(taps.row) <= 1 << 16 && !all_ones(taps.row)) {
    return {stage(u8{}, u32{}, along_by_digits(taps.row, window.channels, kernels))};
  }
  std::unique_ptr<Along> along = along_in(sum, taps.row, window.channels, kernels);
  if (sum == Number::u16) return {stage(u8{}, u16{}, std::move(along))};
  if (sum != Number::u32) {
    if (!columns_fit(UINT32_MAX)) {
      return {with_one_of<u64, f64>(
          sum, [&](auto wide) { return stage(wide, wide, std::move(along)); })};
    }
    along = after_cast(std::move(along), kernels.cast(Number::u32, sum), window);
  }
  return {with_one_of<u8, u16, u32>(
      window.number, [&](auto sample) { return stage(sample, u32{}, std::move(along)); })};
}

}  // namespace pixfuse::cpu
