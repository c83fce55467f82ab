// Copies, cut into pieces.
#pragma once

#include <cstdint>
#include <vector>

#include "pixfuse/view.hpp"

namespace pixfuse {

/// Between two views of one format.
struct Transfer {
  ConstView from;
  View to;

  [[nodiscard]] std::int64_t bytes() const { return from.frames() * from.format().frame_bytes(); }
};

/// Whole frames, or else rows of one frame, of at most `bytes` each. A row is never cut.
std::vector<Transfer> pieces_of(const Transfer& whole, std::int64_t bytes);

/// `threads` is the most to use; 0 means as many as help.
void copy_on_host(const Transfer& transfer, int threads);

}  // namespace pixfuse
