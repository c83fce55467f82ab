#include "cpu/stages/points/map.hpp"

#include <utility>

#include "cpu/stages/rows/input_row.hpp"

namespace pixfuse::cpu {
namespace {

class MapStage final : public Stage {
 public:
  MapStage(InputRow input, std::function<void(const Run&)> map)
      : input_(std::move(input)), map_(std::move(map)) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    columns_ = region.columns;
  }

  const Byte* produce(Index y, Byte* out) override {
    map_({input_.row(y), out, columns_, y});
    return out;
  }

 private:
  InputRow input_;
  std::function<void(const Run&)> map_;
  Span columns_;
};

}  // namespace

StagePtr map_stage(StagePtr input, Index pixel_bytes, std::function<void(const Run&)> map) {
  return std::make_unique<MapStage>(InputRow(std::move(input), pixel_bytes), std::move(map));
}

StagePtr map_stage(StagePtr input, int channels, Number from, MapKernel kernel) {
  return map_stage(std::move(input), Index{channels} * bytes_of(from),
                   [=](const Run& run) { kernel(run.in, run.out, run.pixels() * channels); });
}

StagePtr cast_stage(StagePtr input, int channels, Number from, Number to, const Kernels& kernels) {
  if (from == to) return input;
  return map_stage(std::move(input), channels, from, kernels.cast(from, to));
}

}  // namespace pixfuse::cpu
