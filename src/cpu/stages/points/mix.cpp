#include <utility>

#include "cpu/stages/points/map.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {

StagePtr mix_stage(StagePtr input, const Operation& operation) {
  const Format& format = operation.input();
  return with_sample(format.type, [&]<class T>(T) {
    const auto kernel = operation.kernels.get<PointKernels<T>>().mix;
    return map_stage(
        std::move(input), format.pixel_bytes(),
        [kernel, mix = operation.as<Mix>(), channels = format.channels](const Run& run) {
          kernel(row_of<T>(run.in), mix, channels, row_of<T>(run.out), run.pixels());
        });
  });
}

}  // namespace pixfuse::cpu
