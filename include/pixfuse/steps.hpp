#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pixfuse {

/// A step, described for help texts and bindings.
struct StepInfo {
  struct Parameter {
    std::string name;
    std::string accepts;  ///< As in `a number from 0 to 1` or `mirror or wrap`.
    std::string summary;
    std::string default_value;  ///< Empty if there is none, or if `summary` gives a rule.
    bool required = false;
    bool positional = false;  ///< Whether a bare value can fill it.
  };

  std::string name;
  std::string usage;  ///< As in `box SIZE [border=] [fill=]`.
  std::string summary;
  std::string formula;  ///< A paragraph on each line.
  std::string example;  ///< A whole pipeline.
  std::vector<Parameter> parameters;
};

std::vector<StepInfo> list_steps();

/// Throws if there is no such step, naming the nearest.
StepInfo describe_step(std::string_view name);

}  // namespace pixfuse
