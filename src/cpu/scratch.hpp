// The memory between passes.
#pragma once

#include <vector>

#include "cpu/stages/stage.hpp"
#include "plan/partition.hpp"

namespace pixfuse::cpu {

/// Lays out what one pass leaves for a later one: images, totals and values. Memory is used again
/// once its last reader has run.
class Scratch {
 public:
  Scratch(const Graph& graph, const std::vector<plan::Group>& groups);

  [[nodiscard]] Index bytes_per_frame() const { return bytes_per_frame_; }

  /// Sets the places of those nodes, in memory that has room for so many frames.
  void place(Byte* memory, Index frames, std::span<Place> places) const;

 private:
  struct Slot {
    Index bytes = 0;
    Index offset = 0;
    std::size_t free_from = 0;  ///< The first group that may write to it.
  };
  struct Tenant {
    NodeId node;
    Index pitch;
    Index frame_bytes;
    std::size_t slot;
  };

  std::vector<Slot> slots_;
  std::vector<Tenant> tenants_;
  Index bytes_per_frame_ = 0;
};

}  // namespace pixfuse::cpu
