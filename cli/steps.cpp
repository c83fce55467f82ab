// `pixfuse steps`: the reference of the steps, made from their descriptors.
#include <iostream>
#include <memory>
#include <sstream>

#include "commands.hpp"
#include "reference_page.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::size_t kTerminalWidth = 80;
constexpr std::size_t kLabelWidth = 13;

/// An indented label, with the text wrapped in a column beside it.
void print_entry(const std::string& label, const std::string& text) {
  std::string line = "  " + label;
  if (line.size() < kLabelWidth) line.resize(kLabelWidth, ' ');
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (line.size() + 1 + word.size() > kTerminalWidth) {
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
  std::istringstream formula(step.formula);
  const char* label = "Formula:";
  for (std::string line; std::getline(formula, line); label = "") print_entry(label, line);
  print_entry("Example:", step.example);
}

/// With no name, all of them.
Status print_steps(const std::string& name, bool markdown) {
  const std::vector<StepInfo> steps =
      name.empty() ? list_steps() : std::vector{describe_step(name)};
  if (markdown) {
    std::cout << reference_page(steps);
    return Status::done;
  }
  const char* gap = "";
  for (const StepInfo& step : steps) {
    std::cout << gap;
    print_step(step);
    gap = "\n";
  }
  return Status::done;
}

}  // namespace

Action steps_command(Flags& flags) {
  struct Request {
    std::string name;
    bool markdown = false;
  };
  const auto request = std::make_shared<Request>();
  flags.positional("STEP", request->name, "The step to describe", Flags::Need::optional);
  flags.toggle("--markdown", request->markdown, "Print them as a reference page");
  return [request] { return print_steps(request->name, request->markdown); };
}

}  // namespace pixfuse::cli
