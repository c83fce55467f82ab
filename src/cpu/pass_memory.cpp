// Each bound follows the buffers of a kind of stage. tests/faults holds them to the real
// allocations.
#include "cpu/pass_memory.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/overloaded.hpp"
#include "cpu/stages/geometry/column_map.hpp"
#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/points/shortcuts.hpp"
#include "cpu/stages/windows/fourier.hpp"
#include "cpu/stages/windows/linear.hpp"
#include "cpu/stages/windows/rank.hpp"
#include "cpu/stages/windows/taps.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

// The objects of a node's stages, and the slack at the end of their buffers.
constexpr double kStageBytes = 4 << 10;
constexpr double kWindowBytes = 12 << 10;
constexpr double kPassBytes = 6 << 10;  ///< Its own bookkeeping.
// These hold their chunks within the stage.
constexpr double kFormulaBytes = 40 << 10;
constexpr double kWarpBytes = 12 << 10;

double real(Index count) { return static_cast<double>(count); }

/// One node in its widest strip.
struct Extent {
  Format input;
  double columns;        ///< Of its result.
  double input_columns;  ///< That it needs for them.

  /// A `Ring` of so many rows, with numbers of so many bytes.
  [[nodiscard]] double rows(double count, double pixels, double number_bytes) const {
    const double row =
        std::max<double>(pixels * input.channels * number_bytes, kLeastRun * sizeof(f64));
    return count * (row + kLeastRun * std::min<double>(number_bytes, sizeof(f64)) + kCacheLine);
  }
  [[nodiscard]] double sample() const { return sample_bytes(input.type); }
};

/// The buffers that windows are made of, by the bytes of their numbers.
class WindowParts {
 public:
  WindowParts(const Node& node, const Extent& extent)
      : extent_(extent), window_(node.primitive, extent.input) {}

  [[nodiscard]] const Window& window() const { return window_; }
  [[nodiscard]] double width() const { return window_.x.side(); }
  [[nodiscard]] double height() const { return window_.y.side(); }
  [[nodiscard]] double covered() const {
    return std::max(extent_.columns + width(), extent_.input_columns + window_.x.before);
  }
  /// So many rows, or as many as the image has.
  [[nodiscard]] double within_image(double rows) const {
    const bool wraps = window_.y.rule == BorderRule::wrap;
    return std::min(rows, real(extent_.input.height) * (wraps ? 2 : 1));
  }

  /// `WindowRows`, with its row of the fill.
  [[nodiscard]] double recent_rows(double bytes) const {
    return extent_.rows(within_image(window_.y.depth()) + 1, extent_.input_columns, bytes);
  }

  /// `PaddedRow`, which has a move for each sample of its borders.
  [[nodiscard]] double padded_row(double bytes) const {
    return extent_.rows(1, covered(), bytes) + extent_.rows(1, width(), 2 * sizeof(Index));
  }

  /// `PaddedRows`, which pads both ends of so many rows.
  [[nodiscard]] double padded_ends(double rows, double bytes) const {
    constexpr double kObjectAndSlack = 3 << 10;
    const double end = 3 * (width() + kLeastRun);
    return 2 * rows *
           (extent_.rows(1, end, bytes) + extent_.rows(1, width(), 2 * sizeof(Index)) +
            kObjectAndSlack);
  }

  [[nodiscard]] double ladder(double bytes) const {
    return extent_.rows(std::floor(std::log2(width()) / 2), covered(), bytes);
  }

  /// Sums of integers, with a weight, a place and a pointer for each tap.
  [[nodiscard]] double separable_sums(double row_bytes, double sum_bytes, bool equal_taps) const {
    constexpr double kBytesPerTap = 48;
    return recent_rows(row_bytes) + padded_row(sum_bytes) + extent_.rows(4, covered(), sum_bytes) +
           (equal_taps ? ladder(sum_bytes) : 0) + kBytesPerTap * (width() + height());
  }

  [[nodiscard]] double real_separable_sums(double bytes) const {
    return recent_rows(bytes) + extent_.rows(6, covered(), bytes) + padded_ends(1, bytes) +
           3 * sizeof(f64) * (width() + height());
  }

  [[nodiscard]] double dense_sums(double row_bytes, double sum_bytes) const {
    constexpr double kBytesPerTap = 192;  // while `TwinWeights` sorts them
    constexpr double kPartsBytes = 64 << 10;
    return recent_rows(row_bytes) + padded_row(row_bytes) + kPartsBytes +
           extent_.rows(height() + 5, covered(), sum_bytes) + kBytesPerTap * width() * height();
  }

 private:
  Extent extent_;
  Window window_;
};

PassMemory memory_of(const Linear& linear, const WindowParts& parts, const Extent& extent) {
  if (const auto tiles = fourier_plan(linear, extent.input)) {
    const double side = tiles->side;
    const double two_tiles = 2 * side * side * 2 * sizeof(f64);
    return {two_tiles / 2,
            two_tiles + parts.recent_rows(extent.sample()) + parts.padded_row(extent.sample()) +
                extent.rows(side, parts.covered(), extent.sample()) +
                extent.rows(parts.within_image(side) + 1, extent.columns, sizeof(f64))};
  }
  const double sum = bytes_of(sum_number(linear, extent.input.type));
  const auto* separable = std::get_if<Separable>(&linear.weights);
  if (separable == nullptr) {
    const bool in_pairs = extent.input.type == Type::u8 && !linear.weigh_alpha && sum < 8;
    return {0, parts.dense_sums(in_pairs ? 1 : sum, sum)};
  }
  const Index white_sample = white(extent.input.type);
  const Index greatest = linear.weigh_alpha ? white_sample * white_sample : white_sample;
  const bool columns_fit = total(separable->column) <= Index{UINT32_MAX} / greatest;
  const double row_bytes = columns_fit ? extent.sample() * (linear.weigh_alpha ? 2 : 1) : sum;
  return {0, parts.separable_sums(row_bytes, sum, all_ones(separable->row))};
}

double chain_bytes(const Rank& rank, const WindowParts& parts, const Extent& extent) {
  const double sample = extent.sample();
  const double rows = parts.recent_rows(sample) + extent.rows(3, extent.input_columns, sample);
  const auto direct = [&] {
    return rows + parts.padded_ends(parts.height(), sample) + 32 * parts.width() * parts.height();
  };
  if (rank.keep != Rank::Keep::median) {
    if (rank.disk && rank.reach.left <= 2) return direct();
    const double tails = rank.disk ? 0 : parts.within_image(parts.height());
    return rows + extent.rows(tails, extent.input_columns, sample) + parts.padded_row(sample) +
           parts.ladder(sample) + 128 * parts.height();
  }
  // The medians use vectors, which may hold three times their size while they grow.
  const double places = 4 * sizeof(Index) * (parts.covered() + parts.height());
  const MedianMethod method = median_method(parts.window());
  if (method == MedianMethod::direct) return direct();
  if (method == MedianMethod::column_histograms)
    return rows + places + extent.rows(1, extent.input_columns + 1, sizeof(ByteCounts));
  const double bins = (extent.input_columns + 1) * (parts.within_image(parts.height()) + 1);
  const double counts = extent.input.type == Type::f32 ? 7 * bins : 3 * bins + 70'000;
  return rows + places + counts * sizeof(u32);
}

double threshold_bytes(const WindowParts& parts, const Extent& extent) {
  const double sample = extent.sample();
  const double sums = extent.input.type == Type::f32
                          ? 2 * parts.real_separable_sums(sizeof(f64))
                          : parts.separable_sums(sample, sizeof(f64), true) +
                                parts.separable_sums(sample == 1 ? 2 : 8, sizeof(f64), true);
  return parts.recent_rows(sample) + sums + 2 * kWindowBytes;
}

PassMemory memory_of(const Resample& resample, const Extent& extent, Orientation orientation) {
  const double across = real(most_taps(resample.x));
  const double down = real(most_taps(resample.y));
  const double source_rows = real(resample.y.source);
  const double sample = extent.sample();
  // Sideways, the vertical stage comes first, and keeps rows as wide as the source's.
  const double kept = orientation == Orientation::sideways ? extent.input_columns : extent.columns;
  const double bundle_rows =
      std::min<double>(kBundle, std::max(source_rows, real(resample.y.size)));
  double chain = 2 * sizeof(void*) * (source_rows + real(resample.y.size));
  if (resample.y.size != resample.y.source)
    chain += extent.rows(std::min(down + kBundle, source_rows), kept, sample);
  if (resample.x.size != resample.x.source) {
    const double piece = std::min(extent.input_columns, 10 * across + 4 * kLeastRun + 1);
    chain += extent.rows(bundle_rows, extent.input_columns, sample) +
             extent.rows(kBundle, piece + 2 * extent.columns, sample) + 8 * extent.columns;
  }
  return {real(table_bytes(resample)), chain + kWindowBytes};
}

/// A shift needs no table: it is one copy and two fills.
double remap_bytes(const AxisMap& map, BorderRule rule, const Extent& extent, double strips) {
  const bool stays_inside = map.source(0) >= 0 && map.source(map.size - 1) < extent.input.width;
  const bool only_shifts =
      map.step == map.divisor && (stays_inside || rule == BorderRule::constant);
  const double each = 1024 + (only_shifts ? 0 : ColumnMap::kMostBytesPerPixel * extent.columns);
  return extent.rows(1, extent.input_columns, extent.sample()) + each +
         std::min<double>(each * (strips - 1), ColumnMap::kMostKeptBytes);
}

double reduce_bytes(const Reduce& reduce, const WindowParts& parts, const Extent& extent) {
  const double per_cell = totals_per_cell(reduce, extent.input);
  if (reduce.term == Reduce::Term::histogram) return per_cell * sizeof(u32) + kWindowBytes;
  const double totals = 3 * reduce.columns * per_cell * sizeof(scalar::Total);
  if (parts.width() == 1) return totals;
  return totals + parts.recent_rows(extent.sample()) +
         parts.padded_ends(parts.height(), extent.sample());
}

PassMemory memory_of(const Node& node, const Extent& extent, const Pass& pass, double strips) {
  const WindowParts parts(node, extent);
  const bool sideways = pass.orientation() == Orientation::sideways;
  const auto chain = [](double bytes) { return PassMemory{0, bytes}; };
  return std::visit(
      Overloaded{
          [&](const Linear& linear) { return memory_of(linear, parts, extent); },
          [&](const RealLinear& linear) {
            if (!linear.column.empty()) return chain(parts.real_separable_sums(sizeof(f32)));
            const double ends = sideways || linear.row.size() <= kMostTapsInPlace
                                    ? parts.padded_ends(parts.height(), sizeof(f32))
                                    : 0;
            return chain(parts.dense_sums(sizeof(f32), sizeof(f32)) + ends);
          },
          [&](const Rank& rank) { return chain(chain_bytes(rank, parts, extent)); },
          [&](const LocalThreshold&) { return chain(threshold_bytes(parts, extent)); },
          [&](const Resample& resample) { return memory_of(resample, extent, pass.orientation()); },
          [&](const Remap& remap) {
            return chain(remap_bytes(remap.x, remap.border.rule, extent, strips));
          },
          [&](const Warp& warp) {
            const double band = warp.projection.nearest ? 64 : 0;  // of a quarter turn
            return chain(kWarpBytes + extent.rows(band, extent.columns, extent.sample()));
          },
          [&](const Reduce& reduce) { return chain(reduce_bytes(reduce, parts, extent)); },
          [&](const Formula& formula) {
            if (has_integer_shortcut(pass.graph(), node))
              return chain(extent.rows(1, 2048, extent.sample()));
            const bool has_table = std::holds_alternative<scalar::Curve>(formula.rule);
            return PassMemory{has_table && extent.sample() == 2 ? 0x1p17 : 0, kFormulaBytes};
          },
          [&](const Compare&) { return chain(sizeof(Chunk<f32>)); },
          [&](const auto&) { return chain(0); },
      },
      node.primitive);
}

/// The most columns of its input that a node needs for so many of its result.
double input_columns(const Node& node, const Format& input, double columns) {
  if (is_point(node.primitive)) return columns;  // of a frame taken as one row, too
  double needed = columns + Window(node.primitive, input).x.depth();
  if (const auto* remap = node.as<Remap>()) {
    needed = remap->border.rule == BorderRule::wrap
                 ? real(input.width)
                 : columns * std::abs(real(remap->x.step) / real(remap->x.divisor)) + 2;
  } else if (const auto* resample = node.as<Resample>()) {
    const AxisFilter& axis = resample->x;
    needed = columns * real(axis.source) / real(axis.size) + real(most_taps(axis));
  }
  return std::min(needed, real(input.width) * (wraps(node) ? 2 : 1));
}

}  // namespace

PassMemory memory_of(const Pass& pass, const Strips& strips) {
  const Graph& graph = pass.graph();
  const double strip_count = real(std::ssize(strips.columns()));
  PassMemory all{3 * sizeof(Span) * strip_count + kPassBytes, kStageBytes};
  std::map<NodeId, double> columns;
  for (const auto end : {pass.group().stores, pass.group().reduces}) {
    if (end) columns[*end] = real(strips.widest());
  }
  // Kernels work on an image in memory where it lies, unless its rows are short or scattered.
  const auto row_buffer = [&](NodeId id, double pixels, bool is_in_memory) {
    const Format& format = graph[id].format;
    const bool in_place =
        is_in_memory && !format.planar && pass.orientation() == Orientation::upright;
    return (in_place ? kLeastRun : pixels) * real(format.pixel_bytes());
  };
  if (const auto id = pass.group().stores) all.chain += row_buffer(*id, columns[*id], true);

  const std::vector<NodeId>& nodes = pass.group().nodes;
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const Node& node = graph[*id];
    const Format& input = graph[node.inputs.front()].format;
    const Extent extent{input, columns[*id], input_columns(node, input, columns[*id])};
    const PassMemory own = memory_of(node, extent, pass, strip_count);
    all.tables += own.tables;
    all.chain += own.chain + (padding(node.primitive) ? kWindowBytes : kStageBytes);

    // A wrapping window takes its input through a remap, which may need a whole row.
    const Extent far{input, extent.input_columns, wraps(node) ? real(input.width) : 0};
    if (wraps(node)) all.chain += remap_bytes({1, 0}, BorderRule::wrap, far, strip_count);
    if (node.as<Warp>() == nullptr) {
      for (const NodeId each : node.inputs) {
        columns[each] = std::max({columns[each], extent.input_columns, far.input_columns});
        if (!is_geometry(node))
          all.chain += row_buffer(each, extent.input_columns, pass.group().reads_node(each));
      }
    }
    if (pass.takers(*id) > 1) {
      const Extent fork{node.format, extent.columns, extent.columns};
      const Index depth = std::min(pass.drift(*id).value(), node.format.height);
      all.chain += fork.rows(real(depth), fork.columns, fork.sample());
    }
  }
  return all;
}

}  // namespace pixfuse::cpu
