// Frames of many sizes, run together on a GPU and checked one by one against the reference.
#pragma once

#include <string>

#include "support/harness.hpp"

namespace pixfuse::test {

struct MixedOutcome {
  std::string first_difference;  ///< Empty if there is none.
  int launches = 0;
};

/// The sides are from `shortest` to `longest`. The pipeline gives an image, and has no operands.
MixedOutcome run_mixed_batch(cuda::Gpu& gpu, const std::string& pipeline, const Kind& kind,
                             int frames, int shortest, int longest);

}  // namespace pixfuse::test
