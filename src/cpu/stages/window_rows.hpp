// The top and bottom borders.
#pragma once

#include <vector>

#include "cpu/stages/ring.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// The input of a window, as rows that go on above and below the image. A border row is no copy,
/// only another pointer to a row inside.
class WindowRows {
 public:
  WindowRows(StagePtr input, const plan::Operation& operation);

  /// `result` is the region that the window will give.
  void start(const Strip& strip, const Region& result);

  /// Serves any row of the latest window, and the one just above it.
  const Byte* row(Index y);

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// The length of each row.
  [[nodiscard]] Index samples() const { return region_.columns.size() * channels_; }

 private:
  StagePtr input_;
  Footprint footprint_;
  int channels_;
  Region region_;
  Index next_ = 0;  ///< The first row not yet produced.
  Ring<Byte> ring_;
  /// Where the latest rows are, in the ring or in the image, by the low bits of their index.
  std::vector<const Byte*> held_;
  Buffer<Byte> fill_row_;
};

}  // namespace pixfuse::cpu
