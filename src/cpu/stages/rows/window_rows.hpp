// The top and bottom borders.
#pragma once

#include <utility>

#include "cpu/stages/rows/paint.hpp"
#include "cpu/stages/rows/recent_rows.hpp"

namespace pixfuse::cpu {

/// The input of a window, as rows that go on above and below the image. A border row is no copy,
/// only another pointer to a row inside.
template <class T>
class WindowRows {
 public:
  WindowRows(StagePtr input, const Window& window)
      : window_(window),
        rows_(std::move(input), window.channels * Index{sizeof(T)}, window.y.depth()) {}

  /// `result` is the region that the window will give.
  void start(const Frame& frame, const Region& result) {
    rows_.start(frame, window_.needed(result));
    if (window_.y.rule == BorderRule::constant) {
      paint(window_.fill, window_.channels, kNumber<T>, bytes_at(fill_row_.reserve(samples())),
            columns().size());
    }
  }

  /// Serves any row of the latest window, and the one just above it.
  const T* row(Index y) {
    return rows_.region().rows.contains(y) ? row_of<T>(rows_.row(y)) : border_row(y);
  }

  [[nodiscard]] const Window& window() const { return window_; }
  /// Those that each row holds.
  [[nodiscard]] Span columns() const { return rows_.region().columns; }
  [[nodiscard]] Index samples() const { return columns().size() * window_.channels; }

 private:
  [[gnu::noinline]] const T* border_row(Index y) {
    const auto inside = window_.y.find(y, rows_.region().rows);
    return inside ? row_of<T>(rows_.row(*inside)) : fill_row_.data();
  }

  Window window_;
  RecentRows rows_;
  Buffer<T> fill_row_;
};

}  // namespace pixfuse::cpu
