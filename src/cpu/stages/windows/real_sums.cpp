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

/// A weight for every position, row by row.
template <class Real>
class WeighStage final : public Stage {
 public:
  WeighStage(Summands input, std::span<const Real> weights, const Kernels& kernels)
      : input_(std::move(input.stage), input.window),
        weigh_(kernels.get<SumKernels<Real, Real>>().weigh),
        weights_(weights.begin(), weights.end()),
        terms_(weights.size()) {}

  void start(const Frame& frame, const Region& region) override { input_.start(frame, region); }

  const Byte* produce(Index y, Byte* out) override {
    const Index channels = input_.window().channels;
    input_.for_each_stretch(y, [&](Terms<Real> rows, Span pixels) {
      const Real** term = terms_.data();
      for (const Real* row : rows) {
        for (int x = 0; x < input_.window().x.side(); ++x) *term++ = row + x * channels;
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
};

template <class Real>
class DownStage final : public Stage {
 public:
  DownStage(StagePtr input, const Window& window, std::span<const Real> weights,
            const Kernels& kernels)
      : input_(std::move(input), window),
        weigh_(kernels.get<SumKernels<Real, Real>>().weigh),
        weights_(weights.begin(), weights.end()),
        rows_(weights.size()) {}

  void start(const Frame& frame, const Region& region) override { input_.start(frame, region); }

  const Byte* produce(Index y, Byte* out) override {
    Index next = y - input_.window().y.before;
    for (const Real*& row : rows_) row = input_.row(next++);
    weigh_(rows_, weights_.data(), row_of<Real>(out), input_.samples());
    return out;
  }

 private:
  WindowRows<Real> input_;
  WeighKernel<Real, Real> weigh_;
  std::vector<Real> weights_;
  std::vector<const Real*> rows_;
};

}  // namespace

template <class Real>
StagePtr real_separable_sums(Summands input, std::span<const Real> row,
                             std::span<const Real> column, const Kernels& kernels) {
  Window down = input.window;
  down.x.before = down.x.after = 0;
  input.window.y.before = input.window.y.after = 0;
  for (double& fill : down.fill) {
    auto sum = static_cast<Real>(-0.0);
    for (const Real weight : row) sum += weight * static_cast<Real>(fill);
    fill = sum;
  }
  return std::make_unique<DownStage<Real>>(
      std::make_unique<WeighStage<Real>>(std::move(input), row, kernels), down, column, kernels);
}

StagePtr real_dense_sums(Summands input, std::span<const f32> taps, const Kernels& kernels) {
  // Twins share their loads, but first copy every row, which a small window does not repay.
  constexpr std::size_t kMostInPlace = 25;
  if (taps.size() > kMostInPlace) return real_twin_sums(std::move(input), taps, kernels);
  return std::make_unique<WeighStage<f32>>(std::move(input), taps, kernels);
}

template StagePtr real_separable_sums(Summands, std::span<const f32>, std::span<const f32>,
                                      const Kernels&);
template StagePtr real_separable_sums(Summands, std::span<const f64>, std::span<const f64>,
                                      const Kernels&);

}  // namespace pixfuse::cpu
