#include "cpu/stages/geometry/turn.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/rows/ring.hpp"

namespace pixfuse::cpu {
namespace {

/// The result's row gives the source's column, and its column the source's row.
struct Turn {
  explicit Turn(const Warp& warp) {
    const double* matrix = warp.projection.matrix;
    column = {warp.height, std::llround(matrix[1]), std::llround(matrix[2])};
    row = {warp.width, std::llround(matrix[3]), std::llround(matrix[5])};
  }

  AxisMap column;
  AxisMap row;
};

/// Makes a band of rows at a time, so that it uses whole cache lines of the source.
template <int kPixelBytes>
class TurnStage final : public Stage {
 public:
  explicit TurnStage(const Operation& operation)
      : kernels_(operation.kernels), turn_(operation.as<Warp>()), node_(operation.input_id(0)) {}

  void start(const Frame& frame, const Region& region) override {
    source_ = frame.place(node_);
    columns_ = region.columns;
    const Index first = turn_.column.source(region.rows.begin);
    const Index last = turn_.column.source(region.rows.end - 1);
    needed_ = {std::min(first, last), std::max(first, last) + 1};
    held_ = {};
    band_.reserve(kBand, (columns_.size() - 1) * kPixelBytes + kMove);
  }

  const Byte* produce(Index y, Byte* out) override {
    const Index column = turn_.column.source(y);
    if (!held_.contains(column)) {
      const Index first = round_down(column, kBand);
      held_ = {std::max(first, needed_.begin), std::min(first + kBand, needed_.end)};
      make_band();
    }
    std::memcpy(out, band_.at(column - held_.begin), columns_.size() * kPixelBytes);
    return out;
  }

 private:
  static constexpr Index kBand = kPixelBytes > 4 ? 16 : 64;
  /// One move of this many bytes takes a pixel, and perhaps part of the next.
  static constexpr Index kMove = std::bit_ceil(std::size_t{kPixelBytes});
  static constexpr bool kIsNumber = kPixelBytes == 1 || kPixelBytes == 2 || kPixelBytes == 4;

  /// The band's part of the source row that gives column `x` of the strip.
  [[nodiscard]] const Byte* source_of(Index x) const {
    constexpr Index kRowsAhead = 16;
    const Byte* part = source_.data + turn_.row.source(columns_.begin + x) * source_.pitch +
                       held_.begin * kPixelBytes;
    for (Index i = 0; i <= kBand * kPixelBytes; i += kCacheLine)
      fetch(part, kRowsAhead * turn_.row.step * source_.pitch + i);
    return part;
  }

  void make_band() {
    if constexpr (kIsNumber) {
      if (held_.size() == kBand) return transpose_band();
    }
    const Index pitch = band_.at(1) - band_.at(0);
    for (Index x = 0, rows = held_.size(); x < columns_.size(); ++x) {
      const Byte* from = source_of(x);
      Byte* to = band_.at(0) + x * kPixelBytes;
#pragma GCC unroll 4
      for (Index r = 0; r < rows - 1; ++r)
        std::memcpy(to + r * pitch, from + r * kPixelBytes, kMove);
      std::memcpy(to + (rows - 1) * pitch, from + (rows - 1) * kPixelBytes, kPixelBytes);
    }
  }

  /// Neighbours in a source row are already what resampling calls a bundle.
  void transpose_band() {
    using T =
        std::conditional_t<kPixelBytes == 1, u8, std::conditional_t<kPixelBytes == 2, u16, f32>>;
    alignas(kCacheLine) std::array<std::array<T, kBundle * kChunkPixels>, kBand / kBundle> bundles;
    for_each_chunk(columns_.size(), [&](Index first, Index pixels) {
      for (Index x = 0; x < pixels; ++x) {
        const T* from = row_of<T>(source_of(first + x));
        for (std::size_t b = 0; b < bundles.size(); ++b)
          std::memcpy(&bundles[b][x * kBundle], from + b * kBundle, kBundle * sizeof(T));
      }
      for (Index b = 0; b < std::ssize(bundles); ++b) {
        std::array<T*, kBundle> rows{};
        for (int r = 0; r < kBundle; ++r) rows[r] = row_of<T>(band_.at(b * kBundle + r)) + first;
        kernels_.get<ResampleKernels<T>>().unbundle(bundles[b].data(), rows.data(), pixels);
      }
    });
  }

  const Kernels& kernels_;
  Turn turn_;
  NodeId node_;
  Place source_;
  Span columns_;
  Span needed_;  ///< Columns of the source.
  Span held_;
  Ring<Byte> band_;
};

template <int... kSizes>
StagePtr stage_for_one_of(const Operation& operation) {
  StagePtr stage;
  ((operation.input().pixel_bytes() == kSizes
        ? void(stage = std::make_unique<TurnStage<kSizes>>(operation))
        : void()),
   ...);
  return stage;
}

}  // namespace

bool only_turns(const Warp& warp, const Format& input) {
  const auto& [xx, xy, dx, yx, yy, dy, wx, wy, w] = warp.projection.matrix;
  const auto is_index = [](double value) {
    return value >= 0 && value <= kMaxSide && value == std::floor(value);
  };
  if (warp.projection.perspective || !warp.projection.nearest || xx != 0 || yy != 0 ||
      std::abs(xy) != 1 || std::abs(yx) != 1 || !is_index(dx) || !is_index(dy))
    return false;
  const auto stays_inside = [](const AxisMap& map, Index size) {
    return Span{0, size}.contains(map.source(0)) &&
           Span{0, size}.contains(map.source(map.size - 1));
  };
  const Turn turn(warp);
  return stays_inside(turn.column, input.width) && stays_inside(turn.row, input.height);
}

StagePtr turn_stage(const Operation& operation) {
  return stage_for_one_of<1, 2, 3, 4, 6, 8, 12, 16>(operation);
}

}  // namespace pixfuse::cpu
