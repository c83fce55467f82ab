#pragma once

#include "engine/runner.hpp"
#include "pixfuse/pipeline.hpp"
#include "steps/step.hpp"

namespace pixfuse {

struct Prepared::State {
  Runner runner;
  steps::Bindings fixed;

  void run(Call call, const RunOptions& options) const;
};

}  // namespace pixfuse
