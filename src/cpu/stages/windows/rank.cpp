#include "cpu/stages/windows/rank.hpp"

#include <algorithm>
#include <utility>

#include "cpu/stages/points/map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/windows/small.hpp"
#include "cpu/stages/windows/window_parts.hpp"

namespace pixfuse::cpu {
namespace {

double rank_bytes(const Rank& rank, const Extent& extent) {
  const WindowParts parts(extent);
  const double sample = extent.sample();
  const double rows = parts.recent_rows(sample) + extent.rows(3, extent.input_columns, sample);
  if (rank.keep != Rank::Keep::median) {
    const double tails = rank.disk ? 0 : parts.within_image(parts.height());
    return rows + extent.rows(tails, extent.input_columns, sample) + parts.padded_row(sample) +
           parts.ladder(sample) + 128 * parts.height();
  }
  // The medians use vectors, which may hold three times their size while they grow.
  const double places = 4 * sizeof(Index) * (parts.covered() + parts.height());
  const MedianMethod method = median_method(parts.window());
  if (method == MedianMethod::direct)
    return rows + parts.padded_ends(parts.height(), sample) + 32 * parts.width() * parts.height();
  if (method == MedianMethod::column_histograms)
    return rows + places + extent.rows(1, extent.input_columns + 1, sizeof(ByteCounts));
  const double bins = (extent.input_columns + 1) * (parts.within_image(parts.height()) + 1);
  const double counts = extent.input.type == Type::f32 ? 9 * bins : 3 * bins + 70'000;
  return rows + places + counts * sizeof(u32);
}

}  // namespace

std::vector<Index> covered_columns(const WindowAxis& axis, Span result) {
  const Span needed = axis.needed(result);
  std::vector<Index> columns;
  for (Index x = axis.covered(result).begin; x < axis.covered(result).end; ++x) {
    columns.push_back(axis.find(x, needed).value_or(needed.end) - needed.begin);
  }
  return columns;
}

StagePtr make_stage(const Rank& rank, StageInputs inputs, const Operation& operation) {
  if (StagePtr small = small_window_stage(rank, inputs[0], operation)) return small;
  const Kernels& kernels = operation.kernels;
  Window window = operation.window();
  const bool by_keys = window.number == Number::f32;
  if (by_keys) {
    inputs[0] = map_stage(std::move(inputs[0]), window.channels, Number::f32, kernels.to_rank_keys);
    for (double& fill : window.fill) fill = scalar::rank_key(static_cast<f32>(fill));
    window.number = Number::u32;
  }
  StagePtr ranked = rank.keep == Rank::Keep::median
                        ? median_stage(std::move(inputs[0]), window, kernels)
                        : extreme_stage(std::move(inputs[0]), window, rank, kernels);
  if (!by_keys) return ranked;
  return map_stage(std::move(ranked), window.channels, Number::u32, kernels.from_rank_keys);
}

Cost cost_of(const Rank& rank, const Node& node, const Format& input) {
  const Window window(node, input);
  const double bytes = sample_bytes(input.type);
  const double width = window.x.side();
  const double height = window.y.side();
  if (rank.keep != Rank::Keep::median) {
    const double terms =
        rank.disk ? 2 * (width + height) : std::min(height, 9.0) + ladder_terms(window.x.side());
    return {bytes * (2 + terms), bytes * (rank.disk || height < 32 ? height : 32)};
  }
  switch (median_method(window)) {
    case MedianMethod::direct:
      return {8 * bytes * width * height * (width * height > 25 ? bytes : 1), 2 * bytes * height};
    case MedianMethod::column_histograms: return {40 * kScalarStep, sizeof(ByteCounts)};
    default: return {(input.type == Type::f32 ? 60 : 15) * kScalarStep * height, 8 * height};
  }
}

PassMemory memory_of(const Rank& rank, const Extent& extent) {
  return {0, small_window_bytes(extent, rank_bytes(rank, extent))};
}

void transpose(Rank& /*rank*/) {}

}  // namespace pixfuse::cpu
