// Sauvola's test, on three branches of the input: the samples, their sums, and the sums of squares.
#include <utility>
#include <vector>

#include "cpu/stages/fork.hpp"
#include "cpu/stages/points/map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/windows/sums.hpp"
#include "cpu/stages/windows/window_parts.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

/// As doubles.
InputRow box_sums(Summands input, const Kernels& kernels) {
  const Window window = input.window;
  const Index pixel_bytes = window.channels * Index{sizeof(f64)};
  if (window.number == Number::f32 || window.number == Number::f64) {
    const std::vector<f64> row(window.x.side(), 1);
    const std::vector<f64> column(window.y.side(), 1);
    return {real_separable_sums<f64>(widened(std::move(input), Number::f64, kernels), row, column,
                                     kernels),
            pixel_bytes};
  }
  const u64 greatest = u64{1} * input.greatest * window.x.side() * window.y.side();
  const Number sum =
      greatest <= UINT32_MAX ? Number::u32 : (greatest >> 53 == 0 ? Number::f64 : Number::u64);
  const Separable ones{Taps(window.x.side(), 1), Taps(window.y.side(), 1)};
  StagePtr sums = separable_sums(std::move(input), ones, sum, kernels).stage;
  return {cast_stage(std::move(sums), window.channels, sum, Number::f64, kernels), pixel_bytes};
}

template <class T>
class LocalThresholdStage final : public Stage {
 public:
  LocalThresholdStage(std::vector<StagePtr> branches, const Operation& operation)
      : kernel_(operation.kernels.get<PointKernels<T>>().sauvola),
        test_(operation.as<LocalThreshold>().test),
        channels_(operation.input().channels),
        samples_(std::move(branches[0]), operation.input().pixel_bytes()),
        sums_(box_sums(samples_of(std::move(branches[1]), operation), operation.kernels)),
        squares_(box_sums(squared(samples_of(std::move(branches[2]), operation), operation.kernels),
                          operation.kernels)) {}

  void start(const Frame& frame, const Region& region) override {
    for (InputRow* branch : {&samples_, &sums_, &squares_}) branch->start(frame, region);
    pixels_ = region.columns.size();
  }

  const Byte* produce(Index y, Byte* out) override {
    kernel_(test_, row_of<T>(samples_.row(y)), row_of<f64>(sums_.row(y)),
            row_of<f64>(squares_.row(y)), out, pixels_ * channels_);
    return out;
  }

 private:
  decltype(PointKernels<T>::sauvola) kernel_;
  scalar::Sauvola test_;
  int channels_;
  InputRow samples_;
  InputRow sums_;
  InputRow squares_;
  Index pixels_ = 0;
};

}  // namespace

StagePtr make_stage(const LocalThreshold& /*threshold*/, StageInputs inputs,
                    const Operation& operation) {
  std::vector<StagePtr> branches =
      fork(std::move(inputs[0]), operation.input().pixel_bytes(), operation.window().y.depth(), 3);
  return with_sample(operation.input().type, [&]<class T>(T) -> StagePtr {
    return std::make_unique<LocalThresholdStage<T>>(std::move(branches), operation);
  });
}

Cost cost_of(const LocalThreshold& threshold, const Node& /*node*/, const Format& input) {
  const int width = threshold.reach.width();
  const double height = threshold.reach.height();
  const double terms = input.type == Type::f32 ? width + height : 3 + ladder_terms(width);
  return {8 * (2 * terms + 10), input.type == Type::f32 ? 16 * height : 60};
}

PassMemory memory_of(const LocalThreshold& /*threshold*/, const Extent& extent) {
  const WindowParts parts(extent);
  const double sample = extent.sample();
  const double sums = extent.input.type == Type::f32
                          ? 2 * parts.real_separable_sums(sizeof(f64))
                          : parts.separable_sums(sample, sizeof(f64), true) +
                                parts.separable_sums(sample == 1 ? 2 : 8, sizeof(f64), true);
  return {0, parts.recent_rows(sample) + sums + 2 * kWindowBytes};
}

void transpose(LocalThreshold& /*threshold*/) {}

}  // namespace pixfuse::cpu
