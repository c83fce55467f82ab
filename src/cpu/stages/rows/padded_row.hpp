// The left and right borders.
#pragma once

#include <algorithm>
#include <vector>

#include "core/numbers.hpp"
#include "cpu/region.hpp"
#include "cpu/stages/rows/buffer.hpp"

namespace pixfuse::cpu {

/// One row that goes on as far left and right as a window covers.
///
///     | fill |    | left border | inside ........................ | right border |
///     0           covered()     inside(), aligned
///
/// Borders commute with anything that is done down a column. So a window can combine its rows
/// first, where they lie, and pad only the one row that results.
template <class T>
class PaddedRow {
 public:
  /// An element stands for `fill_weight` pixels of a column, which scales the fill.
  explicit PaddedRow(const Window& window, T fill_weight = 1)
      : axis_(window.x),
        fill_(window.fill),
        channels_(window.channels),
        fill_weight_(fill_weight) {}

  /// `result` is the columns that the window will give.
  void start(Span result) {
    const Span covered = axis_.covered(result);
    const Span needed = axis_.needed(result);
    const Index left = std::max<Index>(needed.begin - covered.begin, 0);
    inside_ = round_up((1 + left) * channels_, kLeastRun);
    const auto place = [&](Index x) { return inside_ + (x - needed.begin) * channels_; };
    covered_ = place(covered.begin);
    covered_samples_ = covered.size() * channels_;

    T* row = row_.reserve(place(std::max(covered.end, needed.end)));
    for (int c = 0; c < channels_; ++c) {
      row[c] = static_cast<T>(static_cast<T>(fill_[c]) * fill_weight_);
    }
    if (covered_ >= 2 * channels_) std::fill_n(row + covered_ - channels_, channels_, T{});
    moves_.clear();
    moves_.reserve((axis_.side() - 1) * Index{channels_});
    for (const Span border : {Span{covered.begin, needed.begin}, Span{needed.end, covered.end}}) {
      for (Index x = border.begin; x < border.end; ++x) {
        const auto source = axis_.find(x, needed);
        const Index from = source ? place(*source) : 0;
        for (int c = 0; c < channels_; ++c) moves_.push_back({from + c, place(x) + c});
      }
    }
  }

  /// Where to put the columns that `WindowRows` supplies.
  [[nodiscard]] T* inside() const { return row_.data() + inside_; }

  /// Makes the borders match what is inside.
  void pad() {
    T* row = row_.data();
    for (const Move& move : moves_) row[move.to] = row[move.from];
  }

  /// The first sample of the first result's window. The pixel before it may be read too.
  [[nodiscard]] const T* covered() const { return row_.data() + covered_; }
  [[nodiscard]] Index covered_samples() const { return covered_samples_; }

 private:
  struct Move {
    Index from;
    Index to;
  };

  WindowAxis axis_;
  Pixel fill_;
  int channels_;
  T fill_weight_;
  Buffer<T> row_;
  Index inside_ = 0;
  Index covered_ = 0;
  Index covered_samples_ = 0;
  std::vector<Move> moves_;
};

}  // namespace pixfuse::cpu
