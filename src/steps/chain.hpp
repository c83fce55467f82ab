// Steps in order, and their lowering to primitives.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pixfuse/format.hpp"
#include "primitives/graph.hpp"
#include "steps/step.hpp"

namespace pixfuse::steps {

class Chain {
 public:
  /// Refuses a step after a measurement, and one too many.
  void append(Step step);
  void append(const Chain& next);

  [[nodiscard]] bool measures() const;
  [[nodiscard]] std::string text() const;

  /// Refuses an input that cannot be processed, and any frame on the way that is over a limit.
  [[nodiscard]] Graph lower(const Format& input, std::int64_t max_pixels = kDefaultMaxPixels) const;

 private:
  void append(std::shared_ptr<const Step> step);

  std::vector<std::shared_ptr<const Step>> steps_;
};

}  // namespace pixfuse::steps
