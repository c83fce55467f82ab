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
  void append(const Chain& next);

  [[nodiscard]] const std::vector<std::shared_ptr<const Step>>& steps() const { return steps_; }
  [[nodiscard]] bool measures() const;
  /// Whether no step may follow.
  [[nodiscard]] bool is_finished() const;
  /// Those in branches too.
  [[nodiscard]] std::size_t step_count() const { return step_count_; }
  [[nodiscard]] std::string text() const;

  /// The names after each `$`.
  [[nodiscard]] std::set<std::string> variables() const;
  /// The chain with a value in the place of each `$name`. Refuses one that has none.
  [[nodiscard]] Chain bound(const Bindings& bindings) const;

  /// Refuses an input that cannot be processed, and any frame on the way that is over a limit.
  [[nodiscard]] Graph lower(const Format& input, std::int64_t max_pixels = kDefaultMaxPixels,
                            std::int64_t max_memory = kUnlimitedMemory) const;
  /// Applies the steps to the graph's image so far. They must have been bound.
  void append_to(Graph& graph) const;

 private:
  void append(std::shared_ptr<const Step> step);

  std::vector<std::shared_ptr<const Step>> steps_;
  std::size_t step_count_ = 0;
};

}  // namespace pixfuse::steps
