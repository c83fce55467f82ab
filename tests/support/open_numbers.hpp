// Pipelines whose `$v` a GPU reads when it runs, and values for it.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "support/harness.hpp"

namespace pixfuse::test {

struct OpenCase {
  std::string pipeline;
  Kind kind;
  /// The value of a frame. The first few frames get those that lowering treats apart.
  std::function<std::vector<double>(Random&, int frame)> draw;
  Oddities oddities = Oddities::none;

  /// The pipeline with that value written in.
  [[nodiscard]] std::string written(const std::vector<double>& value) const;
  /// With `$v` left open.
  [[nodiscard]] Graph graph(const Format& input) const;
};

std::ostream& operator<<(std::ostream& stream, const OpenCase& test);

std::vector<OpenCase> open_cases();

}  // namespace pixfuse::test
