#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/executor.hpp"
#include "pixfuse/pipeline.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

struct Prepared::State {
  /// `device` is not automatic.
  State(const Graph& graph, Device device, int threads);

  /// Checks the input, brings host memory to the GPU if that is where the executor runs, and runs.
  void execute(const Job& job) const;
  void execute_through_gpu(const Job& job) const;

  Device device;
  int threads;
  Format input;
  Format output;
  std::vector<std::string> value_names;
  std::unique_ptr<Executor> executor;
};

}  // namespace pixfuse
