// All four borders.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"

namespace pixfuse::cpu {

/// The rows of a small window, each of them padded, for kernels that read it all at once.
template <class T>
class PaddedRows {
 public:
  PaddedRows(StagePtr input, const Window& window, const Kernels& kernels)
      : input_(std::move(input), window), kernels_(kernels), latest_(window.y.side()) {
    for (int i = 0; i < window.y.side(); ++i) ring_.emplace_back(window);
  }

  void start(const Frame& frame, const Region& result) {
    input_.start(frame, result);
    for (PaddedRow<T>& row : ring_) row.start(result.columns);
    next_ = input_.window().y.covered(result.rows).begin;
  }

  /// The rows of the first window of result row `y`, from the top.
  Terms<T> around(Index y) {
    for (const Index end = y + input_.window().y.after + 1; next_ < end; ++next_) {
      PaddedRow<T>& row = ring_[floor_mod(next_, std::ssize(ring_))];
      kernels_.copy(bytes_at(input_.row(next_)), bytes_at(row.inside()),
                    input_.samples() * Index{sizeof(T)});
      row.pad();
      std::shift_left(latest_.begin(), latest_.end(), 1);
      latest_.back() = row.covered();
    }
    return latest_;
  }

  [[nodiscard]] const Window& window() const { return input_.window(); }

 private:
  WindowRows<T> input_;
  const MoveKernels& kernels_;
  std::vector<PaddedRow<T>> ring_;
  std::vector<const T*> latest_;
  Index next_ = 0;  ///< The first row not yet in the ring.
};

}  // namespace pixfuse::cpu
