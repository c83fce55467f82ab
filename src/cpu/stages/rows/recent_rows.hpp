#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "cpu/stages/rows/ring.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// Pulls rows from a stage as they are wanted, and keeps the latest.
class RecentRows {
 public:
  RecentRows(StagePtr input, Index pixel_bytes, Index depth)
      : input_(std::move(input)), pixel_bytes_(pixel_bytes), depth_(depth) {}

  void start(const Frame& frame, const Region& region) {
    input_->start(frame, region);
    region_ = region;
    next_ = region.rows.begin;
    const Index depth = std::min(depth_, region.rows.size());
    ring_.reserve(depth, region.columns.size() * pixel_bytes_);
    held_.resize(std::bit_ceil(static_cast<std::size_t>(depth)));
  }

  const Byte* row(Index y) {
    const Index mask = std::ssize(held_) - 1;
    for (; next_ <= y; ++next_) held_[next_ & mask] = input_->produce(next_, ring_.advance());
    return held_[y & mask];
  }

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] Index pixel_bytes() const { return pixel_bytes_; }

 private:
  StagePtr input_;
  Index pixel_bytes_;
  Index depth_;
  Region region_;
  Index next_ = 0;  ///< The first row not yet produced.
  Ring<Byte> ring_;
  /// Where the latest rows are, in the ring or elsewhere, by the low bits of their index.
  std::vector<const Byte*> held_;
};

}  // namespace pixfuse::cpu
