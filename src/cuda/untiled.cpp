// See kernels/sweeps.hpp and kernels/wide_median.hpp.
#include "cuda/untiled.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/band.hpp"
#include "cuda/stages/blend.hpp"
#include "cuda/stages/stage.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cuda {
namespace {

using device::kThreads;
using device::kWarps;
using device::u32;
using device::u8;

/// The results that a thread of `RunByRun` makes.
constexpr int kRun = 8;
/// Each warp of a `u16` median has 256 KiB of bins.
constexpr std::int64_t kMostBlocksWithBins = 32;

template <class Number>
std::vector<u8> as_bytes(const std::vector<Number>& numbers) {
  const auto* first = reinterpret_cast<const u8*>(numbers.data());
  return {first, first + numbers.size() * sizeof(Number)};
}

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
  if (linear.weigh_alpha) wide = {"u64", 8};
  const Blend blend = blend_of(linear, type);
  const auto* separable = std::get_if<Separable>(&linear.weights);
  if (separable == nullptr) {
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

class Window {
 public:
  Window(const Graph& graph, NodeId id, Buffers& buffers)
      : node_(graph[id]),
        format_(graph[node_.inputs[0]].format),
        reach_(node_.traits.reach),
        border_(*node_.traits.padding),
        buffers_(buffers),
        slots_{buffers.of(node_.inputs[0]), buffers.to_store(id)} {}

  std::vector<Launch> launches() && {
    const auto* rank = node_.as<Rank>();
    if (rank != nullptr && rank->keep == Rank::Keep::median) return {median()};
    const Fold fold = fold_of(node_, format_.type);
    if (window_launch_count(node_.primitive) == 1) {
      return {sweep("TapByTap", fold, reach_, fold.row_taps, per_sample(format_.height))};
    }

    const Reach across{reach_.left, 0, reach_.right, 0};
    const Reach down{0, reach_.top, 0, reach_.bottom};
    const std::int64_t rows = format_.height + 1;
    if (!fold.by_pieces) {
      slots_.push_back(buffers_.temporary(samples() * fold.number_bytes, rows));
      const std::int64_t runs = ceil_div(format_.width, kRun) * format_.channels;
      const Extent first{format_.width, format_.height, ceil_div(runs, kThreads), rows};
      return {sweep(instance("RunByRun", "true", kRun), fold, across, fold.row_taps, first,
                    Pass::first),
              sweep(instance("RunByRun", "false", kRun), fold, down, fold.column_taps,
                    per_sample(ceil_div(format_.height, kRun)), Pass::second)};
    }
    slots_.push_back(
        buffers_.temporary(rows * format_.channels * fold.number_bytes, format_.width));
    slots_.push_back(buffers_.temporary(samples() * fold.number_bytes, format_.height));
    const Extent first{format_.width, format_.height, ceil_div(rows * format_.channels, kThreads),
                       ceil_div(format_.width, reach_.width())};
    return {sweep("PieceByPiece<true>", fold, across, {}, first, Pass::first),
            sweep("PieceByPiece<false>", fold, down, {},
                  per_sample(ceil_div(format_.height, reach_.height())), Pass::second)};
  }

 private:
  enum class Pass { only, first, second };

  [[nodiscard]] std::int64_t samples() const { return format_.width * format_.channels; }

  [[nodiscard]] Extent per_sample(std::int64_t blocks_down) const {
    return {format_.width, format_.height, ceil_div(samples(), kThreads), blocks_down};
  }

  [[nodiscard]] std::vector<int> indices(int before, std::int64_t size, int after,
                                         std::int64_t for_fill) const {
    std::vector<int> result;
    for (std::int64_t i = -before; i < size + after; ++i) {
      result.push_back(static_cast<int>(resolve(border_.rule, i, size).value_or(for_fill)));
    }
    return result;
  }

  /// Takes the slots in the order of `device::Slots`, and returns the expression for the sweep.
  std::string write_sweep(KernelWriter& kernel, const std::string& type, const Reach& reach,
                          const std::vector<u8>& taps, Pass pass) const {
    for (const BufferId buffer : slots_) kernel.slot(buffer);
    std::vector<int> rows = indices(reach.top, format_.height, reach.bottom,
                                    pass == Pass::second ? format_.height : -1);

    std::vector<device::Span> spans(reach.height(), {0, static_cast<u32>(reach.width())});
    if (const auto* rank = node_.as<Rank>(); rank != nullptr && rank->disk) {
      for (int j = 0; j < reach.height(); ++j) {
        const int side = disk_reach(reach.left, j - reach.top);
        spans[j] = {static_cast<u32>(reach.left - side), static_cast<u32>(2 * side + 1)};
      }
    }
    const auto area = std::int64_t{reach.width()} * reach.height();
    return kernel.argument(
        type, device::SweepData{kernel.table(indices(reach.left, format_.width, reach.right, -1)),
                                kernel.table(rows), kernel.table(spans), kernel.table(taps),
                                kernel.table(bytes_of(border_.fill, format_)), reach.width(),
                                reach.height(), format_.channels, static_cast<int>(area / 2)});
  }

  [[nodiscard]] Launch sweep(const std::string& type, const Fold& fold, const Reach& reach,
                             const std::vector<u8>& taps, const Extent& extent,
                             Pass pass = Pass::only) const {
    KernelWriter kernel(buffers_);
    kernel.include("sweeps.hpp");
    const std::string stage = write_sweep(kernel, type, reach, taps, pass);
    kernel.run(stage, kBlock, fold.write(kernel));
    return std::move(kernel).finish(extent, 0);
  }

  Launch median() {
    KernelWriter kernel(buffers_);
    kernel.include("wide_median.hpp");
    if (format_.type == Type::f32) {
      kernel.run(write_sweep(kernel, "MedianByBits", reach_, {}, Pass::only), kBlock);
      return std::move(kernel).finish(per_sample(format_.height), 0);
    }
    std::int64_t blocks = ceil_div(samples(), kWarps);
    if (format_.type == Type::u16) {
      blocks = std::min(blocks, kMostBlocksWithBins);
      slots_.push_back(buffers_.temporary(65'536 * sizeof(u32), blocks * kWarps, true));
    }
    const std::string type = instance("MedianByCounts", to_string(format_.type));
    kernel.run(write_sweep(kernel, type, reach_, {}, Pass::only), kBlock);
    return std::move(kernel).finish({format_.width, format_.height, blocks, 1},
                                    kWarps * 256 * sizeof(u32));
  }

  static constexpr const char* kBlock = "Block::of(a.frames, kThreads, 1)";

  const Node& node_;
  Format format_;
  Reach reach_;
  Border border_;
  Buffers& buffers_;
  std::vector<BufferId> slots_;
};

}  // namespace

std::vector<Launch> window_launches(const Graph& graph, NodeId id, Buffers& buffers) {
  return Window(graph, id, buffers).launches();
}

int window_launch_count(const Primitive& window) {
  if (const auto* linear = std::get_if<Linear>(&window)) {
    return std::holds_alternative<Dense>(linear->weights) ? 1 : 2;
  }
  if (const auto* linear = std::get_if<RealLinear>(&window)) return linear->column.empty() ? 1 : 2;
  const auto* rank = std::get_if<Rank>(&window);
  return rank != nullptr && (rank->disk || rank->keep == Rank::Keep::median) ? 1 : 2;
}

}  // namespace pixfuse::cuda
