// Moves whole pixels: shifts, crops, pads, flips and point sampling.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "cpu/stages/geometry/column_map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/buffer.hpp"
#include "cpu/stages/rows/paint.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {
namespace {

class RemapStage final : public Stage {
 public:
  RemapStage(StagePtr input, const Remap& remap, const Operation& operation)
      : input_(std::move(input)),
        remap_(remap),
        format_(operation.input()),
        kernels_(operation.kernels),
        repeats_rows_(std::abs(remap.y.step) < remap.y.divisor ||
                      remap.border.rule == BorderRule::replicate) {}

  void start(const Frame& frame, const Region& region) override {
    const auto& [first_column, map] = map_for(region.columns);
    columns_ = &map;
    const Index shift = (region.columns.begin - first_column) * remap_.x.step;
    const Span columns{map.source().begin + shift, map.source().end + shift};
    pixels_ = region.columns.size();
    Span rows;
    for (Index y = region.rows.begin; y < region.rows.end; ++y) {
      if (const auto source = source_row(y)) rows = hull(rows, {*source, *source + 1});
    }
    input_->start(frame, {columns, rows.size() > 0 ? rows : Span{0, 1}});
    row_.reserve(columns.size() * format_.pixel_bytes());
    latest_.reset();
  }

  const Byte* produce(Index y, Byte* out) override {
    const auto source = source_row(y);
    if (!source) {
      fill({0, pixels_}, out);
      return out;
    }
    if (columns_->is_copy() && !repeats_rows_) return input_->produce(*source, out);
    if (std::exchange(latest_, source) != source)
      latest_row_ = input_->produce(*source, row_.data());
    columns_->gather(latest_row_, out, kernels_, remap_.y.step < 0 ? -kLookAhead : kLookAhead);
    for (const Span pixels : columns_->fills()) fill(pixels, out);
    return out;
  }

 private:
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
    KeptMap made{columns.begin, {remap_.x, remap_.border.rule, format_, columns}};
    map_bytes_ += made.map.bytes();
    return maps_.emplace(key, std::move(made)).first->second;
  }

  [[nodiscard]] std::optional<Index> source_row(Index y) const {
    return resolve(remap_.border.rule, remap_.y.source(y), format_.height);
  }

  void fill(Span pixels, Byte* row) const {
    paint(remap_.border.fill, format_.channels, number_of(format_.type),
          row + pixels.begin * format_.pixel_bytes(), pixels.size());
  }

  StagePtr input_;
  Remap remap_;
  Format format_;
  const Kernels& kernels_;
  bool repeats_rows_;
  std::map<Span, KeptMap> maps_;  ///< For the columns of strips met lately.
  Index map_bytes_ = 0;
  const ColumnMap* columns_ = nullptr;
  Index pixels_ = 0;
  Buffer<Byte> row_;
  std::optional<Index> latest_;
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
  const double each = 1024 + (only_shifts ? 0 : ColumnMap::kMostBytesPerPixel * extent.columns);
  return extent.rows(1, extent.input_columns, extent.sample()) + each +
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
