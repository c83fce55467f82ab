// Steps in order, and their lowering to primitives.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "pixfuse/format.hpp"
#include "primitives/graph.hpp"
#include "steps/step.hpp"

namespace pixfuse::steps {

class Chain {
 public:
  /// Refuses a step after one that must be last, and one too many.
  void append(Step step);
  void append(std::shared_ptr<const Step> step);
  void append(const Chain& next);

  [[nodiscard]] const std::vector<std::shared_ptr<const Step>>& steps() const { return steps_; }
  [[nodiscard]] bool measures() const;
  /// Whether no step but an output may follow.
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] const std::vector<std::string>& output_names() const { return output_names_; }
  /// Refuses steps after the last output. While a chain is built, it may have some.
  void check_ending() const;
  /// Those in branches too.
  [[nodiscard]] std::size_t step_count() const { return step_count_; }
  /// How deep its brackets nest.
  [[nodiscard]] int nesting() const { return nesting_; }
  [[nodiscard]] std::string text() const;

  /// The names that the caller must give values: those that no earlier step has given an image.
  [[nodiscard]] std::set<std::string> variables() const;
  /// The chain with a value in the place of each `$name`. Refuses one that has none.
  [[nodiscard]] Chain bound(Bindings bindings) const;

  /// Refuses an input that cannot be processed, and any frame on the way that is over a limit.
  [[nodiscard]] Graph lower(const Format& input, std::int64_t max_pixels = kDefaultMaxPixels,
                            std::int64_t max_memory = kUnlimitedMemory) const;
  /// Applies the steps to the graph's image so far. They must have been bound.
  void append_to(Graph& graph) const;

 private:
  /// Refuses the last `use` before each result that owes nothing to the input.
  void check_dependence(const Graph& graph) const;

  std::vector<std::shared_ptr<const Step>> steps_;
  std::vector<std::string> output_names_;
  std::size_t step_count_ = 0;
  int nesting_ = 0;
};

}  // namespace pixfuse::steps
