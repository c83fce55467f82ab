// Pipelines whose kernels, between them, use every stage in each of its forms.
#pragma once

#include <string>
#include <vector>

#include "support/harness.hpp"

namespace pixfuse::test {

struct Workload {
  std::string pipeline;
  Kind kind;
};

/// From the registry, so that a new step is among them at once.
std::vector<Workload> step_examples();
/// The five founding jobs, and the mask.
std::vector<Workload> founding_jobs();
std::vector<Workload> other_planned_kernels();
/// With wider types, alpha, several inputs, and geometry after other stages.
std::vector<Workload> branching_kernels();
std::vector<Workload> measuring_kernels();
std::vector<Workload> untiled_kernels();

}  // namespace pixfuse::test
