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

/// Terms of a pixel alone.
template <class T>
class PixelSink final : public Sink {
 public:
  PixelSink(StagePtr input, const Operation& operation)
      : input_(std::move(input), operation.input().pixel_bytes()),
        kernels_(operation.kernels.get<TotalKernels<T>>()),
        term_(operation.as<Reduce>().term),
        channels_(operation.input().channels),
        cells_(operation) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    cells_.start(frame, region);
  }

  void take(Index y) override {
    const T* row = row_of<T>(input_.row(y));
    cells_.for_each_run([&](Index first, Index pixels, Total* totals) {
      add_run(row + first * channels_, pixels, totals);
    });
    cells_.finish_row(y);
  }

 private:
  void add_run(const T* run, Index pixels, Total* totals) const {
    if (term_ == Term::nonzero) return add(*totals, kernels_.count_nonzero(run, channels_, pixels));
    if (term_ == Term::moments) return add_moments(run, pixels, totals);
    if (term_ == Term::level) {
      Subtotal<T> sum = 0;
      kernels_.add_terms(term_, &run, &sum, pixels);
      return add(*totals, sum);
    }
    for (Index c = 0, step = channels_; c < step; ++c) {
      for (Index i = c; i < pixels * step; i += step) {
        if constexpr (scalar::kIsReal<T>) {
          const scalar::ExactTerm term = scalar::exact_term(run[i]);
          add(totals[c * scalar::kExponentGroups + term.group], term.whole);
        } else {
          ++totals[c * (scalar::kMax<T> + 1) + run[i]].low;
        }
      }
    }
  }

  void add_moments(const T* run, Index pixels, Total* totals) const {
    std::array<Moments<T>, kMaxChannels> moments;
    kernels_.add_moments(run, channels_, moments.data(), pixels);
    for (int c = 0; c < channels_; ++c, totals += scalar::kMomentCount) {
      add(totals[0], moments[c].sum);
      add(totals[1], moments[c].squares);
      totals[2].low = std::max<u64>(totals[2].low, ~moments[c].least_key);
      totals[3].low = std::max<u64>(totals[3].low, moments[c].greatest_key);
    }
  }

  InputRow input_;
  TotalKernels<T> kernels_;
  Term term_;
  int channels_;
  Cells cells_;
};

/// Each pair of neighbours belongs to the strip that has its left or upper pixel.
template <class T>
class PairSink final : public Sink {
 public:
  PairSink(StagePtr input, const Operation& operation)
      : input_(std::move(input), operation.window()),
        distance_(operation.kernels.get<TotalKernels<T>>().distance),
        cells_(operation) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    cells_.start(frame, region);
  }

  void take(Index y) override {
    const T* row = input_.row(y);
    const T* below = y + 1 < input_.window().y.image_size ? input_.row(y + 1) : nullptr;
    cells_.for_each_run([&](Index first, Index pixels, Total* total) {
      add(*total,
          distance_(row + first, row + first + 1, std::min(pixels, input_.samples() - 1 - first)));
      if (below != nullptr) add(*total, distance_(row + first, below + first, pixels));
    });
    cells_.finish_row(y);
  }

 private:
  WindowRows<T> input_;
  decltype(TotalKernels<T>::distance) distance_;
  Cells cells_;
};

/// Terms of a pixel and those around it.
template <class T>
class WindowSink final : public Sink {
 public:
  WindowSink(StagePtr input, const Operation& operation)
      : input_(std::move(input), operation.window()),
        add_terms_(operation.kernels.get<TotalKernels<T>>().add_terms),
        term_(operation.as<Reduce>().term),
        cells_(operation) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    cells_.start(frame, region);
  }

  void take(Index y) override {
    const Terms<T> around = input_.around(y);
    const Window& window = input_.window();
    cells_.for_each_run([&](Index first, Index pixels, Total* totals) {
      std::array<const T*, 3> rows{};
      for (std::size_t i = 0; i < around.size(); ++i) rows[i] = around[i] + window.x.before + first;
      std::array<Subtotal<T>, 3> sums{};
      add_terms_(term_, &rows[window.y.before], sums.data(), pixels);
      for (int k = 0; k < scalar::total_count(term_); ++k) add(totals[k], sums[k]);
    });
    cells_.finish_row(y);
  }

 private:
  PaddedRows<T> input_;
  decltype(TotalKernels<T>::add_terms) add_terms_;
  Term term_;
  Cells cells_;
};

}  // namespace

SinkPtr reduce_sink(StagePtr input, const Operation& operation) {
  const auto& reduce = operation.as<Reduce>();
  return with_sample(operation.input().type, [&]<class T>(T) -> SinkPtr {
    if (reduce.term == Term::neighbour_differences)
      return std::make_unique<PairSink<T>>(std::move(input), operation);
    if (reach(reduce).width() > 1)
      return std::make_unique<WindowSink<T>>(std::move(input), operation);
    return std::make_unique<PixelSink<T>>(std::move(input), operation);
  });
}

}  // namespace pixfuse::cpu
