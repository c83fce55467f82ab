// `pixfuse steps`: the reference of the steps, made from their descriptors.
#include <iostream>
#include <sstream>

#include "commands.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::size_t kPageWidth = 80;
constexpr std::size_t kLabelWidth = 13;

/// An indented label, with the text wrapped in a column beside it.
void print_entry(const std::string& label, const std::string& text) {
  std::string line = "  " + label;
  if (line.size() < kLabelWidth) line.resize(kLabelWidth, ' ');
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (line.size() + 1 + word.size() > kPageWidth) {
      std::cout << line << '\n';
      line.assign(kLabelWidth, ' ');
    }
    line += ' ' + word;
  }
  std::cout << line << '\n';
}

void print_step(const StepInfo& step) {
  std::cout << step.usage << "\n  " << step.summary << ".\n\n";
  for (const StepInfo::Parameter& parameter : step.parameters) {
    const std::string& usual = parameter.default_value;
    print_entry(parameter.name, parameter.summary + " (" + parameter.accepts +
                                    (usual.empty() ? "" : "; by default " + usual) + ")");
  }
  if (!step.parameters.empty()) std::cout << '\n';
  print_entry("Formula:", step.formula);
  print_entry("Example:", step.example);
}

}  // namespace

Status steps_command(const std::string& name) {
  const char* gap = "";
  for (const StepInfo& step : name.empty() ? list_steps() : std::vector{describe_step(name)}) {
    std::cout << gap;
    print_step(step);
    gap = "\n";
  }
  return Status::done;
}

}  // namespace pixfuse::cli
