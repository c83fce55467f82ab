// The sums of windows of floats, from rows that stay where they lie. A separable window goes along
// each row, and then down those sums. The order shows in the result, and no sum may be carried from
// one pixel to the next.
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_rows.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/sums.hpp"

namespace pixfuse::cpu {
namespace {

/// A weight for every position, row by row of the upright window.
template <class Real>
class WeighStage final : public Stage {
 public:
  WeighStage(Summands input, std::span<const Real> weights, const Kernels& kernels)
      : input_(std::move(input.stage), input.window),
        weigh_(kernels.get<SumKernels<Real, Real>>().weigh),
        weights_(weights.begin(), weights.end()),
        terms_(weights.size()),
        sideways_(input.sideways) {}

  void start(const Frame& frame, const Region& region) override { input_.start(frame, region); }

  const Byte* produce(Index y, Byte* out) override {
    const Index channels = input_.window().channels;
    input_.for_each_stretch(y, [&](Terms<Real> rows, Span pixels) {
      const Index width = input_.window().x.side();
      const Index across = sideways_ ? std::ssize(rows) : 1;
      const Index down = sideways_ ? 1 : width;
      for (Index row = 0; row < std::ssize(rows); ++row) {
        for (Index x = 0; x < width; ++x)
          terms_[row * down + x * across] = rows[row] + x * channels;
      }
      weigh_(terms_, weights_.data(), row_of<Real>(out) + pixels.begin * channels,
             pixels.size() * channels);
    });
    return out;
  }

 private:
  PaddedRows<Real> input_;
  WeighKernel<Real, Real> weigh_;
  std::vector<Real> weights_;
  std::vector<const Real*> terms_;
  bool sideways_;
};

template <class Real>
class DownStage final : public Stage {
 public:
  DownStage(StagePtr input, const Window& window, std::span<const Real> weights,
            const Kernels& kernels)
      : input_(std::move(input), window),
        kernels_(kernels),
        weights_(weights.begin(), weights.end()),
        rows_(weights.size() + 1) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    lower_.reserve(input_.samples());
    end_row_ = region.rows.end;
    has_lower_ = false;
  }

  /// So many rows lie beyond the first cache, so two results share their loads.
  const Byte* produce(Index y, Byte* out) override {
    const Index samples = input_.samples();
    if (std::exchange(has_lower_, false)) {
      kernels_.copy(bytes_at(lower_.data()), out, samples * Index{sizeof(Real)});
      return out;
    }
    has_lower_ = y + 1 < end_row_ && weights_.size() >= kLeastForTwins && samples >= kLeastRun;
    const std::span rows = std::span(rows_).first(weights_.size() + (has_lower_ ? 1 : 0));
    Index next = y - input_.window().y.before;
    for (const Real*& row : rows) row = input_.row(next++);
    const auto& sums = kernels_.get<SumKernels<Real, Real>>();
    if (has_lower_) {
      sums.weigh_twins(rows, 0, {weights_, row_of<Real>(out)}, {weights_, lower_.data()}, samples);
    } else {
      sums.weigh(rows, weights_.data(), row_of<Real>(out), samples);
    }
    return out;
  }

 private:
  static constexpr std::size_t kLeastForTwins = 11;

  WindowRows<Real> input_;
  const Kernels& kernels_;
  std::vector<Real> weights_;
  std::vector<const Real*> rows_;
  Buffer<Real> lower_;
  Index end_row_ = 0;
  bool has_lower_ = false;
};

}  // namespace

template <class Real>
StagePtr real_separable_sums(Summands input, std::span<const Real> row,
                             std::span<const Real> column, const Kernels& kernels) {
  Window down = input.window;
  down.x.before = down.x.after = 0;
  input.window.y.before = input.window.y.after = 0;
  // The second stage pads with what the first would make of the fill.
  for (double& fill : (input.sideways ? input.window : down).fill) {
    auto sum = static_cast<Real>(-0.0);
    for (const Real weight : input.sideways ? column : row) sum += weight * static_cast<Real>(fill);
    fill = sum;
  }
  if (input.sideways) {
    input.stage = std::make_unique<DownStage<Real>>(std::move(input.stage), down, column, kernels);
    return std::make_unique<WeighStage<Real>>(std::move(input), row, kernels);
  }
  return std::make_unique<DownStage<Real>>(
      std::make_unique<WeighStage<Real>>(std::move(input), row, kernels), down, column, kernels);
}

StagePtr real_dense_sums(Summands input, std::span<const f32> taps, const Kernels& kernels) {
  if (taps.size() > kMostTapsInPlace && !input.sideways)
    return real_twin_sums(std::move(input), taps, kernels);
  return std::make_unique<WeighStage<f32>>(std::move(input), taps, kernels);
}

template StagePtr real_separable_sums(Summands, std::span<const f32>, std::span<const f32>,
                                      const Kernels&);
template StagePtr real_separable_sums(Summands, std::span<const f64>, std::span<const f64>,
                                      const Kernels&);

}  // namespace pixfuse::cpu
