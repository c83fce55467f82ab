// The choice of a method for medians, and the one for larger windows on bytes.
#include <algorithm>
#include <utility>
#include <vector>

#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/rank.hpp"

namespace pixfuse::cpu {
namespace {

/// Each column has a histogram, which moves down by one sample in and one out. A window's is the
/// sum of its columns', and moves along in the same way.
class ColumnHistogramStage final : public Stage {
 public:
  ColumnHistogramStage(StagePtr input, const Window& window, const Kernels& kernels)
      : input_(std::move(input), window), kernels_(kernels) {}

  void start(const Frame& frame, const Region& region) override {
    const Window& window = input_.window();
    input_.start(frame, region);
    first_row_ = region.rows.begin;
    columns_ = covered_columns(window.x, region.columns);
    for (Index& column : columns_) column *= window.channels;

    const std::size_t histograms = input_.samples() + window.channels;
    if (counts_.capacity() < histograms) counts_ = std::vector<ByteCounts>();  // never hold both
    counts_.assign(histograms, {});
    std::array<u8, kMaxChannels> fill{};
    paint(window.fill, window.channels, Number::u8, fill.data(), 1);
    for (int i = 0; i < window.y.side(); ++i)
      kernels_.count(fill.data(), nullptr, &counts_[input_.samples()], window.channels);
  }

  const Byte* produce(Index y, Byte* out) override {
    const Window& window = input_.window();
    const Span rows = window.y.covered({y, y + 1});
    for (Index row = y == first_row_ ? rows.begin : rows.end - 1; row < rows.end; ++row) {
      const u8* entering = input_.row(row);
      const u8* leaving = y == first_row_ ? nullptr : input_.row(rows.begin - 1);
      kernels_.count(entering, leaving, counts_.data(), input_.samples());
    }
    const int rank = window.x.side() * window.y.side() / 2;
    for (int c = 0; c < window.channels; ++c)
      kernels_.select(&counts_[c], columns_, window.x.side(), rank, out + c, window.channels);
    return out;
  }

 private:
  WindowRows<u8> input_;
  const ByteMedianKernels& kernels_;
  Index first_row_ = 0;
  std::vector<Index> columns_;      ///< For each covered column, where its histograms start.
  std::vector<ByteCounts> counts_;  ///< For each sample of a row, and last those of the fill.
};

}  // namespace

MedianMethod median_method(const Window& window) {
  // About where the histograms overtake.
  const Index most_for_direct = window.number == Number::u16 ? 225 : 81;
  const Index area = Index{window.x.side()} * window.y.side();
  if (area <= most_for_direct) return MedianMethod::direct;
  return window.number == Number::u8 && area <= UINT16_MAX ? MedianMethod::column_histograms
                                                           : MedianMethod::sliding_histogram;
}

StagePtr median_stage(StagePtr input, const Window& window, const Kernels& kernels) {
  const MedianMethod method = median_method(window);
  if (method == MedianMethod::sliding_histogram)
    return sliding_median_stage(std::move(input), window);
  if (method == MedianMethod::column_histograms)
    return std::make_unique<ColumnHistogramStage>(std::move(input), window, kernels);
  return direct_median_stage(std::move(input), window, kernels);
}

}  // namespace pixfuse::cpu
