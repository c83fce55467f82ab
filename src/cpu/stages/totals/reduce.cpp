// A sink for each kind of term.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/rows/padded_rows.hpp"
#include "cpu/stages/sink.hpp"
#include "cpu/stages/totals/cells.hpp"
#include "cpu/stages/totals/visible_runs.hpp"
#include "cpu/stages/windows/window_parts.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

using scalar::Term;
using scalar::Total;

/// What the sinks share. `Rows` is the form in which one takes its input.
template <class Rows>
class CellSink : public Sink {
 public:
  CellSink(Rows rows, const Operation& operation) : rows_(std::move(rows)), cells_(operation) {}

  void start(const Frame& frame, const Region& region) final {
    rows_.start(frame, region);
    cells_.start(frame, region);
  }
  void finish() final { cells_.hand_in(); }

 protected:
  Rows& input() { return rows_; }
  Cells& cells() { return cells_; }

 private:
  Rows rows_;
  Cells cells_;
};

/// Terms of a pixel alone.
template <class T>
class PixelSink final : public CellSink<InputRow> {
 public:
  PixelSink(StagePtr input, const Operation& operation)
      : CellSink<InputRow>({std::move(input), operation.input().pixel_bytes()}, operation),
        kernels_(operation.kernels.get<TotalKernels<T>>()),
        split_(operation.kernels.get<PlaneKernels<T>>().split),
        term_(operation.as<Reduce>().term),
        skips_hidden_(operation.as<Reduce>().skips_hidden),
        channels_(operation.input().channels) {}

  void take(Index y) override {
    const T* row = row_of<T>(this->input().row(y));
    this->cells().for_each_run(y, [&](Index first, Index pixels, Total* totals) {
      for_each_counted_run(row + first * channels_, pixels, channels_, skips_hidden_,
                           [&](const T* run, Index count) { add_run(run, count, totals); });
    });
  }

 private:
  void add_run(const T* run, Index pixels, Total* totals) const {
    if (term_ == Term::nonzero) return add(*totals, kernels_.count_nonzero(run, channels_, pixels));
    if (term_ == Term::moments) return add_moments(run, pixels, totals);
    if (term_ == Term::finite_extremes) return add_finite_extremes(run, pixels, totals);
    if (term_ == Term::level) {
      Subtotal<T> sum = 0;
      kernels_.add_terms(term_, {{nullptr, run}}, &sum, pixels);
      return add(*totals, sum);
    }
    if constexpr (scalar::kIsReal<T>) add_exactly(run, pixels, totals);
  }

  void add_exactly(const f32* run, Index pixels, Total* totals) const {
    for (Index c = 0, step = channels_; c < step; ++c) {
#pragma GCC unroll 4
      for (Index i = c; i < pixels * step; i += step) {
        const scalar::ExactTerm term = scalar::exact_term(run[i]);
        add(totals[c * scalar::kExponentGroups + term.group], term.whole);
      }
    }
  }

  void add_moments(const T* run, Index pixels, Total* totals) const {
    if (kernels_.gray_moments != nullptr && channels_ == 1)
      return add_channel(kernels_.gray_moments(run, pixels), totals);
    if (!scalar::kIsReal<T> && kernels_.gray_moments != nullptr && channels_ >= 3)
      return add_moments_by_plane(run, pixels, totals);
    std::array<Moments<T>, kMaxChannels> moments;
    kernels_.find_moments(run, channels_, moments.data(), pixels);
    for (int c = 0; c < channels_; ++c) add_channel(moments[c], totals + c * scalar::kMomentCount);
  }

  /// Parts the channels in the first cache, since the sums of one channel fit in registers. For
  /// floats that takes more time than it saves.
  void add_moments_by_plane(const T* run, Index pixels, Total* totals) const {
    constexpr Index kPart = 3968 / sizeof(T);  // so that no two planes lie 4 KiB apart
    alignas(kCacheLine) std::array<std::array<T, kPart>, kMaxChannels> planes;
    const std::array starts{planes[0].data(), planes[1].data(), planes[2].data(), planes[3].data()};
    for (Index first = 0; first < pixels; first += kPart) {
      const Index count = std::min(+kPart, pixels - first);
      split_(run + first * channels_, channels_, starts.data(), count);
      for (int c = 0; c < channels_; ++c)
        add_channel(kernels_.gray_moments(starts[c], count), totals + c * scalar::kMomentCount);
    }
  }

  static void add_channel(const Moments<T>& found, Total* totals) {
    add(totals[0], found.sum);
    add(totals[1], found.squares);
    add_extremes(found, totals + 2);
  }

  void add_finite_extremes(const T* run, Index pixels, Total* totals) const {
    std::array<Moments<T>, kMaxChannels> extremes;
    kernels_.find_finite_extremes(run, channels_, extremes.data(), pixels);
    for (int c = 0; c < channels_; ++c, totals += scalar::kExtremeCount)
      add_extremes(extremes[c], totals);
  }

  static void add_extremes(const Moments<T>& found, Total* totals) {
    totals[0].low = std::max<u64>(totals[0].low, ~found.least_key);
    totals[1].low = std::max<u64>(totals[1].low, found.greatest_key);
  }

  TotalKernels<T> kernels_;
  decltype(PlaneKernels<T>::split) split_;
  Term term_;
  bool skips_hidden_;
  int channels_;
};

/// Each pair of neighbours belongs to the strip that has its left or upper pixel.
template <class T>
class PairSink final : public CellSink<WindowRows<T>> {
 public:
  PairSink(StagePtr input, const Operation& operation)
      : CellSink<WindowRows<T>>({std::move(input), operation.window()}, operation),
        distance_(operation.kernels.get<TotalKernels<T>>().distance) {}

  void take(Index y) override {
    const T* row = this->input().row(y);
    const T* below =
        y + 1 < this->input().window().y.image_size ? this->input().row(y + 1) : nullptr;
    this->cells().for_each_run(y, [&](Index first, Index pixels, Total* total) {
      add(*total, distance_(row + first, row + first + 1,
                            std::min(pixels, this->input().samples() - 1 - first)));
      if (below != nullptr) add(*total, distance_(row + first, below + first, pixels));
    });
  }

 private:
  decltype(TotalKernels<T>::distance) distance_;
};

template <Term kTerm>
void add_transposed(Term /*term*/, const Neighbours<f32>& first, f64* sums, Index count) {
  std::array<f64, 3> own{};
  for (Index i = 0; i < count; ++i)
    scalar::add_terms<kTerm>(
        [&](int dx, int dy) { return f64{first.rows[1 + dx][first.x + i + dy]}; }, own.data());
  std::ranges::copy(own, sums);
}

/// Every term is the same on the transpose, but for the rounding of these three on floats. So a
/// sideways pass works them out upright.
template <class T>
decltype(TotalKernels<T>::add_terms) term_kernel(const Operation& operation) {
  const Term term = operation.as<Reduce>().term;
  if constexpr (scalar::kIsReal<T>) {
    if (operation.is_sideways() && term == Term::sobel_energy)
      return add_transposed<Term::sobel_energy>;
    if (operation.is_sideways() && term == Term::laplacian) return add_transposed<Term::laplacian>;
    if (operation.is_sideways() && term == Term::vollath) return add_transposed<Term::vollath>;
  }
  const auto& kernels = operation.kernels.get<TotalKernels<T>>();
  if (term == Term::sobel_energy && kernels.add_sobel_energy != nullptr)
    return kernels.add_sobel_energy;
  return kernels.add_terms;
}

/// Terms of a pixel and those around it.
template <class T>
class WindowSink final : public CellSink<PaddedRows<T>> {
 public:
  WindowSink(StagePtr input, const Operation& operation)
      : CellSink<PaddedRows<T>>({std::move(input), operation.window()}, operation),
        add_terms_(term_kernel<T>(operation)),
        term_(operation.as<Reduce>().term) {}

  void take(Index y) override {
    const Window& window = this->input().window();
    this->input().for_each_stretch(y, [&](Terms<T> rows, Span stretch) {
      Neighbours<T> neighbours{};
      std::ranges::copy(rows, neighbours.rows.begin() + 1 - window.y.before);
      this->cells().for_each_run(y, [&](Index first, Index pixels, Total* totals) {
        const Span both{std::max(first, stretch.begin), std::min(first + pixels, stretch.end)};
        if (both.size() <= 0) return;
        neighbours.x = window.x.before + both.begin - stretch.begin;
        std::array<Subtotal<T>, 3> sums{};
        add_terms_(term_, neighbours, sums.data(), both.size());
        for (int k = 0; k < scalar::total_count(term_); ++k) add(totals[k], sums[k]);
      });
    });
  }

 private:
  decltype(TotalKernels<T>::add_terms) add_terms_;
  Term term_;
};

double reduce_bytes(const Reduce& reduce, const Extent& extent) {
  const WindowParts parts(extent);
  const double per_cell = totals_per_cell(reduce, extent.input);
  if (reduce.term == Reduce::Term::histogram) {
    if (extent.input.type != Type::f32) return per_cell * sizeof(u32) + kWindowBytes;
    return 1.0 * extent.input.channels * kNoBin * sizeof(u32) + 6 * sizeof(Chunk<f32>) +
           kWindowBytes;
  }
  const double totals = 3 * reduce.columns * per_cell * sizeof(scalar::Total);
  if (parts.width() == 1) return totals;
  return totals + parts.recent_rows(extent.sample()) +
         parts.padded_ends(parts.height(), extent.sample());
}

}  // namespace

SinkPtr reduce_sink(StagePtr input, const Operation& operation) {
  const auto& reduce = operation.as<Reduce>();
  if (reduce.term == Term::histogram) return histogram_sink(std::move(input), operation);
  return with_sample(operation.input().type, [&]<class T>(T) -> SinkPtr {
    if (reduce.term == Term::neighbour_differences)
      return std::make_unique<PairSink<T>>(std::move(input), operation);
    if (reach(reduce).width() > 1)
      return std::make_unique<WindowSink<T>>(std::move(input), operation);
    return std::make_unique<PixelSink<T>>(std::move(input), operation);
  });
}

Cost cost_of(const Reduce& reduce, const Node& node, const Format& input) {
  const double bytes = sample_bytes(input.type);
  const double height = node.traits.reach.height();
  const bool is_scalar = input.type == Type::f32 || reduce.term == Term::histogram;
  return {is_scalar ? 2 * kScalarStep : 4 * bytes * height, bytes * height};
}

PassMemory memory_of(const Reduce& reduce, const Extent& extent) {
  return {0, reduce_bytes(reduce, extent)};
}

void transpose(Reduce& reduce) { std::swap(reduce.columns, reduce.rows); }

}  // namespace pixfuse::cpu
