// See kernels/sweeps.hpp and kernels/runs.hpp.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/band.hpp"
#include "cuda/stages/blend.hpp"
#include "cuda/stages/stage.hpp"
#include "cuda/untiled.hpp"
#include "cuda/untiled/window.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cuda {
namespace {

using device::kThreads;
using device::u32;
using device::u8;

/// What a window makes of its samples.
struct Fold {
  std::function<std::string(KernelWriter&)> write;  ///< Returns the expression for it.
  int number_bytes = 0;
  bool by_pieces = false;  ///< Whether it has no weights, and any order gives the same result.
  std::vector<u8> row_taps = {};  ///< Or all of them, if it is not separable.
  std::vector<u8> column_taps = {};
};

/// A C++ type of number.
struct SumType {
  const char* name;
  int bytes;
};

Fold summing(const Blend& blend, Type type, SumType wide, SumType narrow, bool weigh_alpha) {
  const std::string fold = instance("Summing", to_string(type), blend.type, wide.name, narrow.name);
  return {[=](KernelWriter& kernel) { return kernel.argument(fold, blend.data); },
          narrow.bytes * (weigh_alpha ? 2 : 1)};
}

/// Whether each sum along a row fits a word, and each tap that then multiplies it.
bool has_narrow_rows(const Separable& taps, Type type, bool weigh_alpha) {
  const std::int64_t largest_term = std::int64_t{white(type)} * (weigh_alpha ? white(type) : 1);
  return total_of(taps.row) <= UINT32_MAX / largest_term &&
         std::in_range<u32>(std::ranges::max(taps.column));
}

Fold fold_of(const Linear& linear, Type type) {
  constexpr SumType kWord{"u32", 4};
  const SumRange range = sum_range(linear, white(type));
  SumType wide = range.least == 0 && std::in_range<u32>(range.greatest) ? kWord : SumType{"i64", 8};
  if (linear.weigh_alpha && !sums_fit_word(linear, type)) wide = {"u64", 8};
  const Blend blend = blend_of(linear, type);
  const auto* separable = std::get_if<Separable>(&linear.weights);
  if (separable == nullptr) {
    if (range.least < 0 && sums_fit_word(linear, type)) wide = {"int", 4};
    Fold fold = summing(blend, type, wide, wide, linear.weigh_alpha);
    fold.row_taps = as_bytes(std::get<Dense>(linear.weights).taps);
    return fold;
  }
  const auto are_ones = [](const Taps& taps) {
    return std::ranges::count(taps, 1) == std::ssize(taps);
  };
  const bool by_pieces = are_ones(separable->row) && are_ones(separable->column);
  const bool narrow = !by_pieces && has_narrow_rows(*separable, type, linear.weigh_alpha);
  Fold fold = summing(blend, type, wide, narrow ? kWord : wide, linear.weigh_alpha);
  fold.by_pieces = by_pieces;
  fold.row_taps = as_bytes(separable->row);
  fold.column_taps = as_bytes(separable->column);
  return fold;
}

Fold fold_of(const Node& node, Type type) {
  if (const auto* linear = node.as<Linear>()) return fold_of(*linear, type);
  if (const auto* linear = node.as<RealLinear>()) {
    constexpr SumType kFloat{"float", 4};
    Fold fold = summing(blend_of(*linear), type, kFloat, kFloat, linear->weigh_alpha);
    fold.row_taps = as_bytes(linear->row);
    fold.column_taps = as_bytes(linear->column);
    return fold;
  }
  if (const auto* rank = node.as<Rank>()) {
    const std::string fold =
        instance("Extreme", to_string(type), literal(rank->keep == Rank::Keep::greatest));
    return {[=](KernelWriter&) { return fold + "()"; }, sample_bytes(type), true};
  }
  expect(node.as<LocalThreshold>() != nullptr, "a form without tiles for a window that fits none");
  const scalar::Sauvola test = node.as<LocalThreshold>()->test;
  return {[=](KernelWriter& kernel) {
            return kernel.argument(instance("Thresholding", to_string(type)), test);
          },
          16, type != Type::f32};
}

Launch sweep(const UntiledWindow& window, const std::string& type, const Fold& fold,
             const Reach& part, const std::vector<u8>& taps, const Extent& extent,
             std::int64_t fill_row = -1, int shared_bytes = 0) {
  KernelWriter kernel(window.buffers);
  kernel.include("runs.hpp");
  const std::string stage = window.write(kernel, type, part, taps, fill_row);
  kernel.run(stage, UntiledWindow::kBlock, fold.write(kernel));
  return std::move(kernel).finish(extent, shared_bytes);
}

int run_of(const Fold& fold) {
  return device::kLongestRun / (fold.number_bytes > device::kWordBytes ? 2 : 1);
}

/// All of a dense window, or the first axis of a separable one.
Launch runs_across(const UntiledWindow& window, const Fold& fold, bool is_dense) {
  const Format& format = window.format;
  const int run = run_of(fold);
  const Reach part = is_dense ? window.reach : Reach{window.reach.left, 0, window.reach.right, 0};
  const Extent extent{format.width, format.height,
                      ceil_div(format.width, std::int64_t{run} * device::kLanes),
                      ceil_div(format.height + 1, device::kWarps)};
  const int numbers = device::kWarps * (device::kLanes + device::kStagedRuns) * (run + 1);
  return sweep(window, instance("RunsAcross", run, literal(is_dense)), fold, part, fold.row_taps,
               extent, -1, numbers * fold.number_bytes);
}

std::vector<Launch> axis_launches(UntiledWindow window, const Fold& fold) {
  const auto& [node, format, reach, border, buffers, slots] = window;
  const Reach across{reach.left, 0, reach.right, 0};
  const Reach down{0, reach.top, 0, reach.bottom};
  const std::int64_t rows = format.height + 1;
  if (!fold.by_pieces) {
    window.slots.push_back(buffers.temporary(window.samples() * fold.number_bytes, rows));
    const int run = run_of(fold);
    return {runs_across(window, fold, /*is_dense=*/false),
            sweep(window, instance("RunsDown", run), fold, down, fold.column_taps,
                  window.per_sample(ceil_div(format.height, run)), format.height)};
  }
  window.slots.push_back(
      buffers.temporary(rows * format.channels * fold.number_bytes, format.width));
  window.slots.push_back(buffers.temporary(window.samples() * fold.number_bytes, format.height));
  const Extent first{format.width, format.height, ceil_div(rows * format.channels, kThreads),
                     ceil_div(format.width, reach.width())};
  return {sweep(window, "PieceByPiece<true>", fold, across, {}, first),
          sweep(window, "PieceByPiece<false>", fold, down, {},
                window.per_sample(ceil_div(format.height, reach.height())), format.height)};
}

}  // namespace

std::vector<Launch> window_launches(const Graph& graph, NodeId id, Buffers& buffers) {
  const UntiledWindow window(graph, id, buffers);
  if (const auto* rank = window.node.as<Rank>()) {
    if (rank->keep == Rank::Keep::median) return {median_launch(window)};
    if (goes_by_chords(*rank)) return chord_launches(window);
  }
  const Fold fold = fold_of(window.node, window.format.type);
  if (window_launch_count(window.node.primitive) == 2) return axis_launches(window, fold);
  return {runs_across(window, fold, /*is_dense=*/true)};
}

int window_launch_count(const Primitive& window) {
  if (const auto* linear = std::get_if<Linear>(&window)) {
    return std::holds_alternative<Dense>(linear->weights) ? 1 : 2;
  }
  if (const auto* linear = std::get_if<RealLinear>(&window)) return linear->column.empty() ? 1 : 2;
  const auto* rank = std::get_if<Rank>(&window);
  return rank != nullptr && rank->keep == Rank::Keep::median ? 1 : 2;
}

}  // namespace pixfuse::cuda
