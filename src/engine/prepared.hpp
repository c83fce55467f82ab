#pragma once

#include <optional>

#include "engine/runner.hpp"
#include "pixfuse/pipeline.hpp"
#include "steps/step.hpp"

namespace pixfuse {

struct Prepared::State {
  Runner runner;
  steps::Bindings fixed;
  /// Where `auto` chose a GPU: the threads and the memory for the CPU, should it have to take over.
  std::optional<Options> fallback = {};

  void run(Call call, const RunOptions& options) const;
};

}  // namespace pixfuse
