// A pass is a chain of stages, each of which pulls rows from the one before.
#pragma once

#include <memory>

#include "cpu/kernels/kernels.hpp"
#include "cpu/region.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::cpu {

/// What all the stages of a chain are working on.
struct Strip {
  ConstView input;  ///< One frame.
  Index column;     ///< Which of the pass's columns of strips it lies in.
};

/// A stage holds buffers, so it serves one thread at a time.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  /// Gets ready to give a region of its result, and readies the stages before it.
  virtual void start(const Strip& strip, const Region& region) = 0;

  /// Gives the region's part of row `y`. Rows are asked for once each, from the top.
  ///
  /// Returns `out` after filling it, or else the row's place in the input if it is there already.
  /// `out` must lie in a `Buffer` if the region is narrower than `kLeastRun`.
  virtual const Byte* produce(Index y, Byte* out) = 0;
};

using StagePtr = std::unique_ptr<Stage>;

/// These make the stage that carries out an operation on the result of `input`.
StagePtr point_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels);
StagePtr rank_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels);
StagePtr separable_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels);
StagePtr dense_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels);

}  // namespace pixfuse::cpu
