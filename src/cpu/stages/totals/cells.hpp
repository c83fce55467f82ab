#pragma once

#include <algorithm>
#include <vector>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// A thread's own totals for the cells that it is working on. They join those of the frame, which
/// all threads share, only when it moves to other cells.
class Cells {
 public:
  explicit Cells(const Operation& operation);

  void start(const Frame& frame, const Region& region);

  /// Calls `add(first, pixels, totals)` for each cell's part of a row, in runs of `kMostTerms` at
  /// most. `first` counts from the strip's left edge.
  template <class Add>
  void for_each_run(Index y, Add add) {
    move_to(y);
    scalar::Total* totals = own_.data();
    for (Index cell = cells_.begin; cell < cells_.end; ++cell, totals += per_cell_) {
      const Index begin = cell == cells_.begin ? region_.columns.begin : left_edge(cell);
      const Index end = cell + 1 == cells_.end ? region_.columns.end : left_edge(cell + 1);
      for (Index x = begin; x < end; x += kMostTerms)
        add(x - region_.columns.begin, std::min(kMostTerms, end - x), totals);
    }
  }

  void hand_in();

 private:
  void move_to(Index y);
  void hand_in(scalar::Total* cell, scalar::Total* shared) const;
  [[nodiscard]] Index left_edge(Index cell) const {
    return scalar::cell_start(cell, reduce_.columns, format_.width);
  }

  Reduce reduce_;
  Format format_;
  NodeId node_;
  Index per_cell_;
  // Among the frame's totals, which are those of the upright grid.
  Index cell_step_;
  Index row_step_;
  scalar::Total* frame_ = nullptr;
  Region region_;
  Span cells_;
  std::vector<scalar::Total> own_;
  scalar::Total* owed_to_ = nullptr;  ///< Where those belong; null while they are all 0.
};

inline void add(scalar::Total& total, i64 sum) {
  total.low += static_cast<u32>(sum);
  total.high += sum >> 32;
}

inline void add(scalar::Total& total, f64 sum) {
  total.low = scalar::bits_of(scalar::double_of(total.low) + sum);
}

}  // namespace pixfuse::cpu
