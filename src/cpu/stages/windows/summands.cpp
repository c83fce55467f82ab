#include <utility>

#include "cpu/stages/points/map.hpp"
#include "cpu/stages/windows/sums.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {

Summands samples_of(StagePtr input, const Operation& operation) {
  return {std::move(input), operation.window(), white(operation.input().type),
          operation.is_sideways()};
}

Summands squared(Summands samples, const Kernels& kernels) {
  Window& window = samples.window;
  const int channels = window.channels;
  with_one_of<u8, u16, f32>(window.number, [&]<class T>(T) {
    const auto square = kernels.get<PointKernels<T>>().square;
    samples.stage =
        map_stage(std::move(samples.stage), channels * Index{sizeof(T)}, [=](const Run& run) {
          square(row_of<T>(run.in), row_of<Square<T>>(run.out), run.pixels() * channels);
        });
    for (double& fill : window.fill)
      fill = static_cast<double>(static_cast<T>(fill)) * static_cast<T>(fill);
    window.number = kNumber<Square<T>>;
  });
  samples.greatest *= samples.greatest;
  return samples;
}

Summands premultiplied(Summands samples, const Kernels& kernels) {
  Window& window = samples.window;
  const int channels = window.channels;
  with_one_of<u8, u16, f32>(window.number, [&]<class T>(T) {
    const auto premultiply = kernels.get<PointKernels<T>>().premultiply;
    samples.stage =
        map_stage(std::move(samples.stage), channels * Index{sizeof(T)}, [=](const Run& run) {
          premultiply(row_of<T>(run.in), channels, row_of<Product<T>>(run.out), run.pixels());
        });
    const auto fill = [&](int c) { return static_cast<Product<T>>(window.fill[c]); };
    for (int c = 0; c < channels - 1; ++c)
      window.fill[c] = scalar::times_alpha<T>(fill(c), fill(channels - 1));
    window.number = kNumber<Product<T>>;
  });
  samples.greatest *= samples.greatest;
  return samples;
}

Summands widened(Summands input, Number number, const Kernels& kernels) {
  Window& window = input.window;
  input.stage = cast_stage(std::move(input.stage), window.channels, window.number, number, kernels);
  // A float's fill is rounded to its own type first.
  if (window.number == Number::f32) {
    for (double& fill : window.fill) fill = static_cast<f32>(fill);
  }
  window.number = number;
  return input;
}

}  // namespace pixfuse::cpu
