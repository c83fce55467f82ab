// The pipelines that the GPU is held to.
#pragma once

#include <string>
#include <vector>

#include "pixfuse/format.hpp"

namespace pixfuse::bench {

struct Workload {
  std::string name;
  std::string pipeline;
  int channels;
  double target;  ///< A multiple of the floor.
  /// With other borders, and nearby windows or ratios.
  std::vector<std::string> variants = {};
  Type type = Type::u8;
  int passes = 1;
};

/// The first five of `workloads()`.
inline constexpr int kFoundingJobs = 5;

std::vector<Workload> workloads();

/// For a cell of a Markdown table, with long kernels named rather than spelled out.
std::string shown(const std::string& pipeline);

}  // namespace pixfuse::bench
