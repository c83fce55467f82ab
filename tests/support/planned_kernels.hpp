// Pipelines whose kernels, between them, use every stage in each of its forms.
#pragma once

#include <string>
#include <vector>

namespace pixfuse::test {

struct Workload {
  std::string pipeline;
  int channels = 1;
};

/// The five founding jobs, and the mask.
std::vector<Workload> founding_jobs();
std::vector<Workload> other_planned_kernels();

}  // namespace pixfuse::test
