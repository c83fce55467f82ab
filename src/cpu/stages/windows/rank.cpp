#include "cpu/stages/windows/rank.hpp"

#include <utility>

#include "cpu/stages/points/map.hpp"

namespace pixfuse::cpu {

std::vector<Index> covered_columns(const WindowAxis& axis, Span result) {
  const Span needed = axis.needed(result);
  std::vector<Index> columns;
  for (Index x = axis.covered(result).begin; x < axis.covered(result).end; ++x) {
    columns.push_back(axis.find(x, needed).value_or(needed.end) - needed.begin);
  }
  return columns;
}

StagePtr rank_stage(StagePtr input, const Operation& operation) {
  const auto& rank = operation.as<Rank>();
  const Kernels& kernels = operation.kernels;
  Window window = operation.window();
  const bool by_keys = window.number == Number::f32;
  if (by_keys) {
    input = map_stage(std::move(input), window.channels, Number::f32, kernels.to_rank_keys);
    for (double& fill : window.fill) fill = scalar::rank_key(static_cast<f32>(fill));
    window.number = Number::u32;
  }
  StagePtr ranked = rank.keep == Rank::Keep::median
                        ? median_stage(std::move(input), window, rank, kernels)
                        : extreme_stage(std::move(input), window, rank, kernels);
  if (!by_keys) return ranked;
  return map_stage(std::move(ranked), window.channels, Number::u32, kernels.from_rank_keys);
}

}  // namespace pixfuse::cpu
