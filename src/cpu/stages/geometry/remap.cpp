// Moves whole pixels: shifts, crops, pads, flips and point sampling.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "cpu/stages/geometry/column_map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/buffer.hpp"
#include "cpu/stages/rows/paint.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {
namespace {

/// A fill is copied from a run of so many pixels.
constexpr Index kPaintedPixels = 256;

class RemapStage final : public Stage {
 public:
  RemapStage(StagePtr input, const Remap& remap, const Operation& operation)
      : input_(std::move(input)),
        remap_(remap),
        format_(operation.input()),
        kernels_(operation.kernels),
        repeats_rows_(std::abs(remap.y.step) < remap.y.divisor ||
                      remap.border.rule == BorderRule::replicate),
        skips_rows_(std::abs(remap.y.step) >= 2 * remap.y.divisor) {}

  void start(const Frame& frame, const Region& region) override {
    const auto& [first_column, map] = map_for(region.columns);
    columns_ = &map;
    const Index shift = (region.columns.begin - first_column) * remap_.x.step;
    const Span columns{map.source().begin + shift, map.source().end + shift};
    pixels_ = region.columns.size();
    const Span rows = source_rows(region.rows);
    input_->start(frame, {columns, rows.size() > 0 ? rows : Span{0, 1}});
    row_.reserve(columns.size() * format_.pixel_bytes());
    latest_ = kNoRow;
    latest_row_ = nullptr;
  }

  const Byte* produce(Index y, Byte* out) override {
    const Index source = source_row(y);
    if (source == kNoRow) {
      fill({0, pixels_}, out);
      return out;
    }
    if (columns_->is_copy() && !repeats_rows_) return input_->produce(source, out);
    Index ahead = remap_.y.step < 0 ? -kLookAhead : kLookAhead;
    if (std::exchange(latest_, source) != source) {
      const Byte* previous = std::exchange(latest_row_, input_->produce(source, row_.data()));
      // Most of what lies near is skipped, and the next row is likely as far on again.
      if (skips_rows_ && previous != nullptr)
        ahead = address_of(latest_row_) - address_of(previous);
    }
    columns_->gather(latest_row_, out, ahead);
    for (const Span pixels : columns_->fills()) fill(pixels, out);
    return out;
  }

 private:
  static constexpr Index kNoRow = -1;

  static Index address_of(const Byte* row) { return reinterpret_cast<std::intptr_t>(row); }

  struct KeptMap {
    Index first_column;  ///< Of the strip that it was made for.
    ColumnMap map;
  };

  /// With a whole step, strips of one width that meet no border can share a map.
  const KeptMap& map_for(Span columns) {
    const Span inside{0, format_.width};
    const bool is_shared = remap_.x.divisor == 1 &&
                           inside.contains(remap_.x.source(columns.begin)) &&
                           inside.contains(remap_.x.source(columns.end - 1));
    const Span key = is_shared ? Span{columns.size(), 0} : columns;  // no strip runs backward
    if (const auto known = maps_.find(key); known != maps_.end()) return known->second;
    if (map_bytes_ > ColumnMap::kMostKeptBytes) {
      maps_.clear();
      map_bytes_ = 0;
    }
    KeptMap made{columns.begin, {remap_.x, remap_.border.rule, format_, columns, kernels_}};
    map_bytes_ += made.map.bytes();
    return maps_.emplace(key, std::move(made)).first->second;
  }

  [[nodiscard]] Index source_row(Index y) const {
    const Index source = remap_.y.source(y);
    if (source >= 0 && source < format_.height) return source;
    return resolve(remap_.border.rule, source, format_.height).value_or(kNoRow);
  }

  [[nodiscard]] Span source_rows(Span results) const {
    const auto [first, last] =
        std::minmax({remap_.y.source(results.begin), remap_.y.source(results.end - 1)});
    if (first >= 0 && last < format_.height) return {first, last + 1};
    Span rows;
    for (Index y = results.begin; y < results.end; ++y) {
      if (const Index source = source_row(y); source != kNoRow)
        rows = hull(rows, {source, source + 1});
    }
    return rows;
  }

  void fill(Span pixels, Byte* row) {
    const Index pixel_bytes = format_.pixel_bytes();
    if (painted_.data() == nullptr) {
      paint(remap_.border.fill, format_.channels, number_of(format_.type),
            painted_.reserve(kPaintedPixels * pixel_bytes), kPaintedPixels);
    }
    for (Index x = pixels.begin; x < pixels.end; x += kPaintedPixels) {
      std::memcpy(row + x * pixel_bytes, painted_.data(),
                  std::min(kPaintedPixels, pixels.end - x) * pixel_bytes);
    }
  }

  StagePtr input_;
  Remap remap_;
  Format format_;
  const Kernels& kernels_;
  bool repeats_rows_;
  bool skips_rows_;
  std::map<Span, KeptMap> maps_;  ///< For the columns of strips met lately.
  Index map_bytes_ = 0;
  const ColumnMap* columns_ = nullptr;
  Index pixels_ = 0;
  Buffer<Byte> row_;
  Buffer<Byte> painted_;
  Index latest_ = kNoRow;
  const Byte* latest_row_ = nullptr;
};

class SkippingStage final : public Stage {
 public:
  explicit SkippingStage(StagePtr input) : input_(std::move(input)) {}

  void start(const Frame& frame, const Region& region) override {
    input_->start(frame, region);
    next_ = region.rows.begin;
  }

  const Byte* produce(Index y, Byte* out) override {
    while (next_ < y) input_->produce(next_++, out);
    return input_->produce(next_++, out);
  }

 private:
  StagePtr input_;
  Index next_ = 0;
};

/// A shift needs no table: it is one copy and two fills.
double remap_bytes(const AxisMap& map, BorderRule rule, const Extent& extent) {
  const bool stays_inside = map.source(0) >= 0 && map.source(map.size - 1) < extent.input.width;
  const bool only_shifts =
      map.step == map.divisor && (stays_inside || rule == BorderRule::constant);
  const double table =
      ColumnMap::most_bytes(extent.columns, extent.input_columns, extent.input.pixel_bytes());
  const double each = ColumnMap::kLeastBytes + (only_shifts ? 0 : table);
  const double painted =
      rule == BorderRule::constant ? extent.rows(1, kPaintedPixels, extent.sample()) : 0;
  return extent.rows(1, extent.input_columns, extent.sample()) + painted + each +
         std::min<double>(each * (extent.strips - 1), ColumnMap::kMostKeptBytes);
}

}  // namespace

StagePtr make_stage(const Remap& remap, StageInputs inputs, const Operation& operation) {
  return std::make_unique<RemapStage>(std::move(inputs[0]), remap, operation);
}

Cost cost_of(const Remap& /*remap*/, const Node& /*node*/, const Format& input) {
  return light_cost(input);
}

PassMemory memory_of(const Remap& remap, const Extent& extent) {
  return {0, remap_bytes(remap.x, remap.border.rule, extent)};
}

void transpose(Remap& remap) { std::swap(remap.x, remap.y); }

double wrap_stage_bytes(const Extent& window) {
  Extent far = window;
  far.columns = window.input_columns;
  far.input_columns = real(window.input.width);
  return remap_bytes({1, 0}, BorderRule::wrap, far);
}

StagePtr wrap_stage(StagePtr input, const Operation& operation) {
  return std::make_unique<RemapStage>(std::move(input), Remap{{}, {}, {BorderRule::wrap}},
                                      operation);
}

StagePtr skipping_stage(StagePtr input) {
  return std::make_unique<SkippingStage>(std::move(input));
}

}  // namespace pixfuse::cpu
