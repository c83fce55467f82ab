// The sums of a separable window of floats: along each row, and then down those sums. The order
// shows in the result, and no sum may be carried from one pixel to the next.
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_rows.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/sums.hpp"

namespace pixfuse::cpu {
namespace {

template <class Real>
class AlongStage final : public Stage {
 public:
  AlongStage(Summands input, std::span<const Real> weights, const Kernels& kernels)
      : input_(std::move(input.stage), one_row_of(input.window)),
        weigh_(kernels.get<SumKernels<Real, Real>>().weigh),
        weights_(weights.begin(), weights.end()),
        terms_(weights.size()) {}

  void start(const Frame& frame, const Region& region) override { input_.start(frame, region); }

  const Byte* produce(Index y, Byte* out) override {
    const Index channels = input_.window().channels;
    input_.for_each_stretch(y, [&](Terms<Real> rows, Span pixels) {
      for (std::size_t k = 0; k < terms_.size(); ++k) terms_[k] = rows.front() + k * channels;
      weigh_(terms_, weights_.data(), row_of<Real>(out) + pixels.begin * channels,
             pixels.size() * channels);
    });
    return out;
  }

 private:
  static Window one_row_of(Window window) {
    window.y.before = window.y.after = 0;
    return window;
  }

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
  for (double& fill : down.fill) {
    auto sum = static_cast<Real>(-0.0);
    for (const Real weight : row) sum += weight * static_cast<Real>(fill);
    fill = sum;
  }
  return std::make_unique<DownStage<Real>>(
      std::make_unique<AlongStage<Real>>(std::move(input), row, kernels), down, column, kernels);
}

template StagePtr real_separable_sums(Summands, std::span<const f32>, std::span<const f32>,
                                      const Kernels&);
template StagePtr real_separable_sums(Summands, std::span<const f64>, std::span<const f64>,
                                      const Kernels&);

}  // namespace pixfuse::cpu
