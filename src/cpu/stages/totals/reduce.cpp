// A sink for each kind of term.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/rows/padded_rows.hpp"
#include "cpu/stages/sink.hpp"
#include "cpu/stages/totals/cells.hpp"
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
        term_(operation.as<Reduce>().term),
        channels_(operation.input().channels) {}

  void take(Index y) override {
    const T* row = row_of<T>(this->input().row(y));
    this->cells().for_each_run(y, [&](Index first, Index pixels, Total* totals) {
      add_run(row + first * channels_, pixels, totals);
    });
  }

 private:
  void add_run(const T* run, Index pixels, Total* totals) const {
    if (term_ == Term::nonzero) return add(*totals, kernels_.count_nonzero(run, channels_, pixels));
    if (term_ == Term::moments) return add_moments(run, pixels, totals);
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
    std::array<Moments<T>, kMaxChannels> moments;
    if (channels_ == 1 && kernels_.gray_moments != nullptr) {
      moments[0] = kernels_.gray_moments(run, pixels);
    } else {
      kernels_.find_moments(run, channels_, moments.data(), pixels);
    }
    for (int c = 0; c < channels_; ++c, totals += scalar::kMomentCount) {
      add(totals[0], moments[c].sum);
      add(totals[1], moments[c].squares);
      totals[2].low = std::max<u64>(totals[2].low, ~moments[c].least_key);
      totals[3].low = std::max<u64>(totals[3].low, moments[c].greatest_key);
    }
  }

  TotalKernels<T> kernels_;
  Term term_;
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
  if constexpr (scalar::kIsReal<T>) {
    const Term term = operation.as<Reduce>().term;
    if (operation.is_sideways() && term == Term::sobel_energy)
      return add_transposed<Term::sobel_energy>;
    if (operation.is_sideways() && term == Term::laplacian) return add_transposed<Term::laplacian>;
    if (operation.is_sideways() && term == Term::vollath) return add_transposed<Term::vollath>;
  }
  return operation.kernels.get<TotalKernels<T>>().add_terms;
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

}  // namespace pixfuse::cpu
