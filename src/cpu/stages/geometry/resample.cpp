// Resampling. With many taps, rows go along in bundles, turned on their side, so that any ratio,
// filter and channel count is the same loop over whole vectors. With few, each tap is a shuffle of
// the upright row. Rows that no result needs are never read.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "cpu/stages/geometry/opencv_resample.hpp"
#include "cpu/stages/geometry/row_taps.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/ring.hpp"
#include "cpu/stages/stage.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

Span covered(const Blend& blend) { return {blend.first, blend.first + std::ssize(blend.weights)}; }

/// The footprints of all the results along one axis. An axis that keeps its size has none.
class AxisBlends {
 public:
  AxisBlends() = default;
  AxisBlends(const AxisFilter& filter, Type type) {
    if (filter.size == filter.source) return;
    weights_.reserve(filter.size * most_taps(filter));
    blends_.reserve(filter.size);
    Footprints footprints(filter, type);
    for (Index i = 0; i < filter.size; ++i) {
      const Footprint& each = footprints[i];
      expect(weights_.size() + each.weights.size() <= weights_.capacity(),
             "weights that need not move");
      const auto first = weights_.insert(weights_.end(), each.weights.begin(), each.weights.end());
      blends_.push_back({each.first, {first, weights_.end()}});
    }
  }
  AxisBlends(const AxisBlends&) = delete;
  AxisBlends& operator=(const AxisBlends&) = delete;

  [[nodiscard]] std::span<const Blend> of(Span results) const {
    return std::span(blends_).subspan(results.begin, results.size());
  }
  [[nodiscard]] bool keeps_size() const { return blends_.empty(); }

  /// Footprints do not quite move in order, since zero weights are trimmed from their ends.
  [[nodiscard]] Span source_of(Span results) const {
    if (keeps_size()) return results;
    Span all;
    for (const Blend& blend : of(results)) all = hull(all, covered(blend));
    return all;
  }

 private:
  std::vector<std::int32_t> weights_;
  std::vector<Blend> blends_;
};

struct Blends {
  Blends(const Resample& resample, Type type) : x(resample.x, type), y(resample.y, type) {}

  AxisBlends x;
  AxisBlends y;
  AxisBlends none;
};

template <class T>
class ResampleStage final : public Stage {
 public:
  ResampleStage(StagePtr input, const AxisBlends& x, const AxisBlends& y,
                const Operation& operation)
      : input_(std::move(input)),
        kernels_(operation.kernels.get<ResampleKernels<T>>()),
        weigh_alpha_(operation.as<Resample>().weigh_alpha),
        format_(operation.input()),
        channels_(format_.channels),
        vector_bytes_(operation.kernels.vector_bytes),
        x_(x),
        y_(y) {}

  void start(const Frame& frame, const Region& region) override {
    columns_ = region.columns;
    source_ = {x_.source_of(region.columns), y_.source_of(region.rows)};
    input_->start(frame, source_);

    halves_ = halves(x_, region.columns, source_.columns);
    halves_both_ = halves_ && halves(y_, region.rows, source_.rows);
    if (halves_both_) return input_rows_.reserve(2, source_.columns.size() * channels_);

    const Index source_rows = source_.rows.size();
    needed_.assign(source_rows, y_.keeps_size());
    Index depth = 1;
    Index end = 0;
    for (const Blend& blend : y_.of(y_.keeps_size() ? Span{} : region.rows)) {
      std::fill_n(needed_.begin() + (blend.first - source_.rows.begin), blend.weights.size(), true);
      end = std::max(end, covered(blend).end);
      depth = std::max(depth, end - blend.first);
    }
    rows_.resize(source_rows);
    next_ = 0;
    const bool goes_alone = x_.keeps_size() || halves_;
    upright_ = goes_alone || weigh_alpha_ ? nullptr : upright_table();
    at_once_ = goes_alone ? 1 : (upright_ != nullptr ? RowTaps::kRows : kBundle);
    ring_.reserve(std::min(depth + at_once_, source_rows), samples() + kLeastRun / 4);
    if (x_.keeps_size()) return;
    input_rows_.reserve(std::min(at_once_, source_rows), source_.columns.size() * channels_);
    if (at_once_ < kBundle) return;
    cut_pieces();
    result_bundle_.reserve(kBundle * samples());
  }

  const Byte* produce(Index y, Byte* out) override {
    const Span rows = y_.source_of({y, y + 1});
    if (halves_both_) {
      const Byte* upper = input_->produce(rows.begin, bytes_at(input_rows_.at(0)));
      const Byte* lower = input_->produce(rows.begin + 1, bytes_at(input_rows_.at(1)));
      kernels_.halve[channels_](row_of<T>(upper), row_of<T>(lower), row_of<T>(out),
                                columns_.size());
      return out;
    }
    const Index first = rows.begin - source_.rows.begin;
    while (next_ < first + rows.size()) {
      at_once_ == 1 ? take_row() : take_rows();
    }
    if (y_.keeps_size()) {
      std::memcpy(out, rows_[first], samples() * sizeof(T));
    } else {
      const Blend& blend = y_.of({y, y + 1}).front();
      kernels_.down[weigh_alpha_]({&rows_[first], blend.weights.size()}, blend.weights.data(),
                                  channels_, row_of<T>(out), columns_.size());
    }
    return out;
  }

 private:
  /// Columns of the result, and those that they are made from.
  struct Piece {
    Span results;
    Span source;
  };

  [[nodiscard]] Index samples() const { return columns_.size() * channels_; }

  const T* next_needed_row(T* room) {
    while (!needed_[next_]) ++next_;
    return row_of<T>(input_->produce(source_.rows.begin + next_++, bytes_at(room)));
  }

  [[nodiscard]] bool halves(const AxisBlends& axis, Span results, Span source) const {
    Index next = source.begin;
    return !weigh_alpha_ && !axis.keeps_size() &&
           std::ranges::all_of(axis.of(results), [&](const Blend& blend) {
             return blend.first == std::exchange(next, next + 2) &&
                    is_mean_of_two<T>(blend.weights);
           });
  }

  /// A bundle goes along in pieces that stay in the first cache. Neighbours both turn the columns
  /// that they share, so a piece is many footprints wide.
  void cut_pieces() {
    constexpr Index kPieceBytes = 4 << 10;
    constexpr Index kLeastFootprints = 8;
    // A piece begins with `kBundle` columns, and must have room to grow.
    const Index usual =
        std::max<Index>(kPieceBytes / (kBundle * channels_ * Index{sizeof(T)}), 2 * kBundle);
    const Span all = source_.columns;
    pieces_.clear();
    for (Index x = columns_.begin; x < columns_.end; ++x) {
      const Span footprint = x_.source_of({x, x + 1});
      if (pieces_.empty() ||
          pieces_.back().source.size() >= std::max(usual, kLeastFootprints * footprint.size())) {
        // No shorter than a kernel needs.
        const Index first = std::max(std::min(footprint.begin, all.end - kBundle), all.begin);
        pieces_.push_back({{x, x}, {first, std::min(first + kBundle, all.end)}});
      }
      Piece& piece = pieces_.back();
      piece = {{piece.results.begin, x + 1}, hull(piece.source, footprint)};
    }
    for (const Piece& piece : pieces_)
      input_bundle_.reserve(kBundle * piece.source.size() * channels_);
  }

  void take_row() {
    T* room = ring_.advance();
    const T* row = next_needed_row(halves_ ? input_rows_.at(0) : room);
    if (halves_) kernels_.halve[channels_](row, row, room, columns_.size());
    rows_[next_ - 1] = halves_ ? room : row;
  }

  /// Null if bundles are quicker.
  const RowTapsTable* upright_table() {
    if (!tables_.contains(columns_)) {
      if (table_bytes_ > RowTapsTable::kMostKeptBytes) {
        tables_.clear();
        table_bytes_ = 0;
      }
      auto made = RowTapsTable::of(x_.of(columns_), source_.columns, format_, vector_bytes_);
      table_bytes_ += RowTapsTable::kLeastBytes + (made ? made->bytes() : 0);
      tables_.emplace(columns_, std::move(made));
    }
    const std::optional<RowTapsTable>& table = tables_.at(columns_);
    return table ? &*table : nullptr;
  }

  /// From each of the latest rows to the next that is needed in its place, if they lie in an image.
  std::array<Index, RowTaps::kRows> distances_to_coming(const T* const* rows,
                                                        const Index* places) const {
    const auto address = [&](int r) { return reinterpret_cast<std::intptr_t>(rows[r]); };
    const Index pitch = (address(1) - address(0)) / std::max<Index>(places[1] - places[0], 1);
    std::array<Index, RowTaps::kRows> distances{};
    for (Index r = 0, coming = next_; r < RowTaps::kRows && coming < std::ssize(needed_);
         ++coming) {
      if (!needed_[coming]) continue;
      distances[r] = (coming - places[r]) * pitch;
      ++r;
    }
    return distances;
  }

  /// The last rows make up their number with copies.
  void take_rows() {
    std::array<const T*, kBundle> from;
    std::array<T*, kBundle> to;
    std::array<Index, kBundle> places;
    for (int r = 0; r < at_once_; ++r) {
      const bool is_spare = r > 0 && next_ == source_.rows.size();
      from[r] = is_spare ? from[r - 1] : next_needed_row(input_rows_.at(r));
      to[r] = is_spare ? to[r - 1] : ring_.advance();
      places[r] = next_ - 1;
      rows_[next_ - 1] = to[r];
    }
    if (upright_ != nullptr) {
      const auto ahead = distances_to_coming(from.data(), places.data());
      return kernels_.along_upright(upright_->taps(), from.data(), ahead.data(), to.data());
    }
    for (const auto& [results, source] : pieces_) {
      const Index skipped = (source.begin - source_.columns.begin) * channels_;
      std::array<const T*, kBundle> parts{};
      std::ranges::transform(from, parts.begin(), [&](const T* row) { return row + skipped; });
      kernels_.bundle(parts.data(), input_bundle_.data(), source.size() * channels_);
      kernels_.along[weigh_alpha_](
          x_.of(results), input_bundle_.data(), source.begin, channels_,
          result_bundle_.data() + (results.begin - columns_.begin) * channels_ * kBundle);
    }
    kernels_.unbundle(result_bundle_.data(), to.data(), samples());
  }

  StagePtr input_;
  ResampleKernels<T> kernels_;
  bool weigh_alpha_;
  Format format_;
  int channels_;
  int vector_bytes_;
  const AxisBlends& x_;
  const AxisBlends& y_;
  Span columns_;
  Region source_;
  bool halves_ = false;  ///< Along the rows.
  bool halves_both_ = false;
  Index at_once_ = 1;                                   ///< The rows that go along together.
  std::map<Span, std::optional<RowTapsTable>> tables_;  ///< For the columns of strips met lately.
  Index table_bytes_ = 0;
  const RowTapsTable* upright_ = nullptr;
  std::vector<Piece> pieces_;
  // These three count rows from the first of the source region.
  std::vector<bool> needed_;
  std::vector<const T*> rows_;  ///< Resampled along; only the latest are still there.
  Index next_ = 0;
  Ring<T> ring_;
  Ring<T> input_rows_;
  Buffer<T> input_bundle_;
  Buffer<T> result_bundle_;
};

}  // namespace

StagePtr make_stage(const Resample& resample, StageInputs inputs, const Operation& operation) {
  if (resample.x.shape == AxisFilter::Shape::opencv_linear)
    return opencv_resample_stage(std::move(inputs[0]), operation);
  const Type type = operation.input().type;
  const Blends& blends =
      *operation.tables([&] { return std::make_shared<const Blends>(resample, type); });
  const auto stage = [&](StagePtr rows, const AxisBlends& x, const AxisBlends& y) {
    return with_sample(type, [&]<class T>(T) -> StagePtr {
      return std::make_unique<ResampleStage<T>>(std::move(rows), x, y, operation);
    });
  };
  // Samples are rounded between the axes, so the upright rows must come first. But to stretch a
  // lone integer is only to repeat it, which can as well come last.
  const bool only_repeats = resample.y.source == 1 && type != Type::f32 && !resample.weigh_alpha;
  if (!operation.is_sideways() || blends.x.keeps_size() || blends.y.keeps_size() || only_repeats)
    return stage(std::move(inputs[0]), blends.x, blends.y);
  return stage(stage(std::move(inputs[0]), blends.none, blends.y), blends.x, blends.none);
}

void transpose(Resample& resample) { std::swap(resample.x, resample.y); }

}  // namespace pixfuse::cpu
