#pragma once

#include <optional>
#include <vector>

#include "cpu/pass.hpp"
#include "cpu/scratch.hpp"

namespace pixfuse::cpu {

/// A graph, cut into passes. It holds no tables and no buffers, so it is cheap to make.
class Plan {
 public:
  explicit Plan(const Graph& graph);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// Simplified, and upright.
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] bool has_transposed_graph() const { return transposed_.has_value(); }
  [[nodiscard]] const std::vector<plan::Group>& groups() const { return groups_; }
  [[nodiscard]] const Scratch& scratch() const { return scratch_; }

  /// Upright or sideways, whichever is faster. Nothing for a summary. The plan must outlive it.
  [[nodiscard]] std::optional<Pass> pass_for(const plan::Group& group) const;

 private:
  [[nodiscard]] std::vector<plan::Group> find_groups() const;

  Graph graph_;
  std::optional<Graph> transposed_;
  std::vector<plan::Group> groups_;
  Scratch scratch_;
};

}  // namespace pixfuse::cpu
