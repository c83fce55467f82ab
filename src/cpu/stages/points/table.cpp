#include "cpu/stages/points/table.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "cpu/stages/points/map.hpp"

namespace pixfuse::cpu {
namespace {

template <class T>
StagePtr table_stage_of(StagePtr input, const Operation& operation, const SampleProgram& function) {
  const std::vector<T>& table = operation.tables([&] {
    std::vector<T> results(scalar::kMax<T> + 1);
    std::ranges::transform(tabulate(function, scalar::kMax<T> + 1), results.begin(),
                           scalar::to_sample<T>);
    return results;
  });
  const int channels = operation.input().channels;
  if constexpr (sizeof(T) == 1) {
    if (const auto look_up = operation.kernels.look_up_bytes) {
      return map_stage(std::move(input), channels, [=, table = table.data()](const Run& run) {
        look_up(run.in, table, run.out, run.pixels() * channels);
      });
    }
  }
  return map_stage(std::move(input), operation.input().pixel_bytes(),
                   [table = table.data(), channels](const Run& run) {
                     const T* in = row_of<T>(run.in);
                     T* __restrict out = row_of<T>(run.out);
                     const Index count = run.pixels() * channels;
#pragma GCC unroll 8
                     for (Index i = 0; i < count; ++i) out[i] = table[in[i]];
                   });
}

}  // namespace

StagePtr table_stage(StagePtr input, const Operation& operation, const SampleProgram& function) {
  return operation.input().type == Type::u8
             ? table_stage_of<u8>(std::move(input), operation, function)
             : table_stage_of<u16>(std::move(input), operation, function);
}

}  // namespace pixfuse::cpu
