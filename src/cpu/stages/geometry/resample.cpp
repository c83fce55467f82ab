// Resampling. Rows go along in bundles, turned on their side, so that any ratio, filter and channel
// count is the same loop over whole vectors. Rows that no result needs are never read.
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "cpu/stages/rows/ring.hpp"
#include "cpu/stages/stage.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

/// The footprints of all the results along one axis.
class AxisBlends {
 public:
  AxisBlends(const AxisFilter& filter, Type type) {
    std::vector<std::pair<Index, std::size_t>> footprints;
    for (Index i = 0; i < filter.size; ++i) {
      const Footprint each = footprint(filter, i, type);
      footprints.emplace_back(each.first, each.weights.size());
      weights_.insert(weights_.end(), each.weights.begin(), each.weights.end());
    }
    const std::int32_t* next = weights_.data();
    for (const auto& [first, taps] : footprints)
      blends_.push_back({first, {std::exchange(next, next + taps), taps}});
  }
  AxisBlends(const AxisBlends&) = delete;
  AxisBlends& operator=(const AxisBlends&) = delete;

  [[nodiscard]] std::span<const Blend> of(Span results) const {
    return std::span(blends_).subspan(results.begin, results.size());
  }

 private:
  std::vector<std::int32_t> weights_;
  std::vector<Blend> blends_;
};

struct Blends {
  Blends(const Resample& resample, Type type) : x(resample.x, type), y(resample.y, type) {}

  AxisBlends x;
  AxisBlends y;
};

Span covered(const Blend& blend) { return {blend.first, blend.first + std::ssize(blend.weights)}; }

/// Footprints do not quite move in order, since zero weights are trimmed from their ends.
Span covered(std::span<const Blend> blends) {
  Span all;
  for (const Blend& blend : blends) all = hull(all, covered(blend));
  return all;
}

template <class T>
class ResampleStage final : public Stage {
 public:
  ResampleStage(StagePtr input, const Operation& operation)
      : input_(std::move(input)),
        kernels_(operation.kernels.get<ResampleKernels<T>>()),
        resample_(operation.as<Resample>()),
        channels_(operation.input().channels),
        blends_(*operation.tables(
            [&] { return std::make_shared<const Blends>(resample_, operation.input().type); })) {}

  void start(const Frame& frame, const Region& region) override {
    columns_ = region.columns;
    source_ = {covered(blends_.x.of(region.columns)), covered(blends_.y.of(region.rows))};
    input_->start(frame, source_);

    needed_.assign(source_.rows.size(), false);
    Index depth = 0;
    Index end = 0;
    for (const Blend& blend : blends_.y.of(region.rows)) {
      std::fill_n(needed_.begin() + (blend.first - source_.rows.begin), blend.weights.size(), true);
      end = std::max(end, covered(blend).end);
      depth = std::max(depth, end - blend.first);
    }
    rows_.resize(source_.rows.size());
    next_ = 0;
    ring_.reserve(depth + kBundle, samples());
    if (resample_.x.size == resample_.x.source) return;
    input_rows_.reserve(kBundle, source_.columns.size() * channels_);
    halves_ = can_halve();
    cut_pieces();
    result_bundle_.reserve(kBundle * samples());
  }

  const Byte* produce(Index y, Byte* out) override {
    const Blend& blend = blends_.y.of({y, y + 1}).front();
    const Index first = blend.first - source_.rows.begin;
    while (next_ < first + std::ssize(blend.weights)) {
      resample_.x.size == resample_.x.source || halves_ ? take_row() : take_bundle();
    }
    if (resample_.y.size == resample_.y.source) {
      std::memcpy(out, rows_[first], samples() * sizeof(T));
    } else {
      kernels_.down[resample_.weigh_alpha]({&rows_[first], blend.weights.size()},
                                           blend.weights.data(), channels_, row_of<T>(out),
                                           columns_.size());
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

  [[nodiscard]] bool can_halve() const {
    Index next = source_.columns.begin;
    return !resample_.weigh_alpha && kernels_.halve[channels_] != nullptr &&
           std::ranges::all_of(blends_.x.of(columns_), [&](const Blend& blend) {
             return blend.first == std::exchange(next, next + 2) &&
                    is_mean_of_two<T>(blend.weights);
           });
  }

  /// A bundle goes along in pieces that stay in the first cache. Neighbours both turn the columns
  /// that they share, so a piece is many footprints wide.
  void cut_pieces() {
    constexpr Index kPieceBytes = 4 << 10;
    constexpr Index kLeastFootprints = 8;
    const Index usual = kPieceBytes / (kBundle * channels_ * Index{sizeof(T)});
    const Span all = source_.columns;
    pieces_.clear();
    for (Index x = columns_.begin; x < columns_.end; ++x) {
      const Span footprint = covered(blends_.x.of({x, x + 1}));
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
    if (halves_) kernels_.halve[channels_](row, room, columns_.size());
    rows_[next_ - 1] = halves_ ? room : row;
  }

  /// The last bundle makes up its number with copies.
  void take_bundle() {
    std::array<const T*, kBundle> from{};
    std::array<T*, kBundle> to{};
    for (int r = 0; r < kBundle; ++r) {
      const bool is_spare = next_ == source_.rows.size();
      from[r] = is_spare ? from[r - 1] : next_needed_row(input_rows_.at(r));
      to[r] = is_spare ? to[r - 1] : ring_.advance();
      rows_[next_ - 1] = to[r];
    }
    for (const auto& [results, source] : pieces_) {
      const Index skipped = (source.begin - source_.columns.begin) * channels_;
      std::array<const T*, kBundle> parts{};
      std::ranges::transform(from, parts.begin(), [&](const T* row) { return row + skipped; });
      kernels_.bundle(parts.data(), input_bundle_.data(), source.size() * channels_);
      kernels_.along[resample_.weigh_alpha](
          blends_.x.of(results), input_bundle_.data(), source.begin, channels_,
          result_bundle_.data() + (results.begin - columns_.begin) * channels_ * kBundle);
    }
    kernels_.unbundle(result_bundle_.data(), to.data(), samples());
  }

  StagePtr input_;
  ResampleKernels<T> kernels_;
  Resample resample_;
  int channels_;
  const Blends& blends_;
  Span columns_;
  Region source_;
  bool halves_ = false;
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

StagePtr resample_stage(StagePtr input, const Operation& operation) {
  return with_sample(operation.input().type, [&]<class T>(T) -> StagePtr {
    return std::make_unique<ResampleStage<T>>(std::move(input), operation);
  });
}

}  // namespace pixfuse::cpu
