#include <utility>

#include "cpu/stages/points/map.hpp"
#include "cpu/stages/primitives.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {

StagePtr make_stage(const Mix& mix, StageInputs inputs, const Operation& operation) {
  const Format& format = operation.input();
  return with_sample(format.type, [&]<class T>(T) {
    const auto kernel = operation.kernels.get<PointKernels<T>>().mix;
    return map_stage(std::move(inputs[0]), format.pixel_bytes(),
                     [kernel, mix, channels = format.channels](const Run& run) {
                       kernel(row_of<T>(run.in), mix, channels, row_of<T>(run.out), run.pixels());
                     });
  });
}

Cost cost_of(const Mix& /*mix*/, const Node& /*node*/, const Format& input) {
  return light_cost(input);
}
PassMemory memory_of(const Mix& /*mix*/, const Extent& /*extent*/) { return {}; }
void transpose(Mix& /*mix*/) {}

}  // namespace pixfuse::cpu
