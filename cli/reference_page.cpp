#include "reference_page.hpp"

#include <sstream>

namespace pixfuse::cli {
namespace {

constexpr std::size_t kPageWidth = 100;

constexpr const char* kIntroduction = R"(# Steps

<!-- Made from the step descriptors in src/steps: pixfuse steps --markdown > docs/steps.md -->

A pipeline is `step value name=value | step ...`. Bare values fill the parameters in capitals, in
order. Any number may be a `$name` that is given when the pipeline runs.

These rules hold for every step, unless it says otherwise:

- It takes `u8`, `u16` and `f32`, with 1 to 4 channels, and keeps the type. `v` is a sample, and `max`
  is the type's white: 255, 65535 or 1. Levels, fills and offsets are in the image's own units, but `#rrggbb` is
  in 255ths of white.
- Integer sums are exact. An integer result rounds half up and saturates, and NaN gives 0. `f32` uses
  only correctly rounded operations, in a fixed order, so every device gives the same samples.
- Colours, means and deviations are written in RGB order, for BGR images too.
- Alpha is left alone, apart from its type. Where alpha weighs the colours, each is
  `sum(w a c) / sum(w a)`, or 0 if that divisor is not positive, and alpha is filtered as usual.
- A pixel whose alpha is 0 is hidden, and its colour never shows in another. Windows and operands take 0
  in its place, and measurements leave it out. Only `channels` can uncover it, by dropping alpha.
- A window is anchored at `size / 2`, rounded down, and may be larger than the image. Outside the
  image lies its `border`: `mirror` (`cb|abc`), `symmetric` (`ba|abc`), `replicate` (`aa|abc`), `wrap`
  (`bc|abc`), `constant` (the `fill`), or for some steps `shrink` (nothing).

)";

/// So that formulas are not taken for emphasis, links or the edge of a cell.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("*|$[<").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

/// Never starts a line with a word that would begin a list or a quotation.
std::string wrapped(const std::string& paragraph) {
  std::string text;
  std::size_t line_start = 0;
  std::istringstream words(paragraph);
  for (std::string word; words >> word; text += word) {
    const bool too_long = text.size() - line_start + 1 + word.size() > kPageWidth;
    const bool may_start = word.find_first_of("+->=#0123456789") != 0;
    if (!text.empty()) text += too_long && may_start ? '\n' : ' ';
    if (text.ends_with('\n')) line_start = text.size();
  }
  return text;
}

void print_section(std::ostream& page, const StepInfo& step) {
  page << "\n## " << step.name << "\n\n`" << step.usage << "`\n\n"
       << escaped(step.summary) << ".\n\n";
  std::istringstream formula(step.formula);
  for (std::string line; std::getline(formula, line);) page << wrapped(escaped(line)) << "\n\n";
  if (!step.parameters.empty())
    page << "| Parameter | Takes | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const StepInfo::Parameter& parameter : step.parameters) {
    const std::string& usual = parameter.default_value;
    page << "| `" << parameter.name << "` | " << escaped(parameter.accepts) << " | "
         << (usual.empty() ? "" : '`' + usual + '`') << " | " << escaped(parameter.summary)
         << " |\n";
  }
  page << (step.parameters.empty() ? "" : "\n") << "Example: `" << step.example << "`\n";
}

}  // namespace

std::string reference_page(const std::vector<StepInfo>& steps) {
  std::ostringstream page;
  page << kIntroduction << "| Step | What it does |\n| --- | --- |\n";
  for (const StepInfo& step : steps)
    page << "| [`" << step.name << "`](#" << step.name << ") | " << escaped(step.summary) << " |\n";
  for (const StepInfo& step : steps) print_section(page, step);
  return page.str();
}

}  // namespace pixfuse::cli
