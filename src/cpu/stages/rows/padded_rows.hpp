// All four borders.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"

namespace pixfuse::cpu {

/// In pixels.
inline constexpr Index kLeastMiddle = 3 * kLeastRun;

/// The rows of a small window, for kernels that read it all at once.
///
/// A row of results comes in up to three stretches. The windows of the middle one cross no side, so
/// they read the rows where they lie. Only the two ends read padded copies.
template <class T>
class PaddedRows {
 public:
  PaddedRows(StagePtr input, const Window& window) : input_(std::move(input), window) {
    for (Stretch& stretch : stretches_) stretch.latest.resize(window.y.side());
    for (Stretch* end : {&stretches_.front(), &stretches_.back()}) {
      for (int i = 0; i < window.y.side(); ++i) end->copies.emplace_back(window);
    }
  }

  void start(const Frame& frame, const Region& result) {
    input_.start(frame, result);
    next_ = window().y.covered(result.rows).begin;
    oldest_ = 0;
    const Span all = result.columns;
    const Span middle = middle_of(all);
    const std::array<Span, 3> parts{{{all.begin, middle.begin}, middle, {middle.end, all.end}}};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Stretch& stretch = stretches_[i];
      stretch.pixels = {parts[i].begin - all.begin, parts[i].end - all.begin};
      if (parts[i].size() == 0) continue;
      const WindowAxis& axis = window().x;
      const Span source = stretch.copies.empty() ? axis.covered(parts[i]) : axis.needed(parts[i]);
      stretch.first_sample = (source.begin - input_.columns().begin) * window().channels;
      stretch.samples = source.size() * window().channels;
      for (PaddedRow<T>& row : stretch.copies) row.start(parts[i]);
    }
  }

  /// Calls `body(rows, pixels)` for each stretch of result row `y`. `rows` are those of its first
  /// window, from the top, and `pixels` count from the strip's left edge. No stretch is shorter
  /// than `kLeastRun`, unless the strip is.
  template <class Body>
  void for_each_stretch(Index y, Body body) {
    for (const Index end = y + window().y.after + 1; next_ < end; ++next_) {
      const T* row = input_.row(next_);
      for (Stretch& stretch : stretches_) {
        if (stretch.pixels.size() > 0) stretch.take(row, oldest_);
      }
      oldest_ = oldest_ + 1 < window().y.side() ? oldest_ + 1 : 0;
    }
    for (const Stretch& stretch : stretches_) {
      if (stretch.pixels.size() > 0) body(Terms<T>(stretch.latest), stretch.pixels);
    }
  }

  [[nodiscard]] const Window& window() const { return input_.window(); }

 private:
  struct Stretch {
    void take(const T* row, int slot) {
      row += first_sample;
      if (!copies.empty()) {
        PaddedRow<T>& copy = copies[slot];
        std::copy_n(row, samples, copy.inside());
        copy.pad();
        row = copy.covered();
      }
      for (auto place = latest.rbegin(); place != latest.rend(); ++place) std::swap(*place, row);
    }

    Span pixels;
    Index first_sample = 0;  ///< Of those that it takes from an input row.
    Index samples = 0;
    std::vector<PaddedRow<T>> copies;
    std::vector<const T*> latest;
  };

  /// Empty, and at the right end, if to copy it is quicker than to make three stretches.
  [[nodiscard]] Span middle_of(Span all) const {
    const Index begin = input_.columns().begin + window().x.before;
    const Index end = input_.columns().end - window().x.after;
    const Span middle{begin <= all.begin ? all.begin : std::max(begin, all.begin + kLeastRun),
                      end >= all.end ? all.end : std::min(end, all.end - kLeastRun)};
    const Index least = middle.size() == all.size() ? kLeastRun : kLeastMiddle;
    return middle.size() >= least ? middle : Span{all.end, all.end};
  }

  WindowRows<T> input_;
  std::array<Stretch, 3> stretches_;
  Index next_ = 0;  ///< The first row not yet taken.
  int oldest_ = 0;  ///< Among the copies.
};

}  // namespace pixfuse::cpu
