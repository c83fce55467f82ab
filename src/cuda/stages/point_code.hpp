// The code of a point, for `Pointwise` in kernels/pointwise.hpp. Its text holds only indices, and
// nothing that a user wrote.
#pragma once

#include <string>

#include "cuda/launch.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cuda {

class PointCode {
 public:
  PointCode(const Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  /// Adds its numbers and tables to the kernel, and returns the lambda.
  [[nodiscard]] std::string write(KernelWriter& kernel, const std::string& block) const;

  /// About how many instructions it takes for each sample.
  [[nodiscard]] int cost() const;
  /// What its constants take of the kernel's arguments.
  [[nodiscard]] int constant_bytes() const;

 private:
  const Graph& graph_;
  const Node& node_;
};

}  // namespace pixfuse::cuda
