#include "steps/outputs.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "steps/parser.hpp"

namespace pixfuse::steps {
namespace {

/// What the steps from some place on need of those before it.
class Liveness {
 public:
  explicit Liveness(std::set<std::string> outputs) : outputs_(std::move(outputs)) {}

  /// Moves that place to before the step, and says whether the step is needed.
  bool step_back_over(const Step& step) {
    const std::string* output = step.output_name();
    const bool is_wanted = output != nullptr && outputs_.contains(*output);
    const bool precedes_wanted = std::exchange(needs_ending_, is_wanted);
    bool is_needed = false;
    switch (step.descriptor().role) {
      case Role::output: is_needed = is_wanted; break;
      case Role::layout:
      case Role::measurement: is_needed = precedes_wanted; break;
      case Role::naming:
      case Role::filter:
        is_needed =
            step.given_name() != nullptr ? names_.erase(*step.given_name()) > 0 : needs_image_;
    }
    if (!is_needed) return false;
    names_.merge(step.variables());
    needs_image_ = !step.leaves_image();
    return true;
  }

 private:
  std::set<std::string> outputs_;
  std::set<std::string> names_;
  bool needs_image_ = false;
  bool needs_ending_ = false;  ///< A measurement or `planar` serves only the output right after it.
};

}  // namespace

Chain only_outputs(const Chain& chain, const std::vector<std::string>& names) {
  chain.check_ending();
  if (names.empty()) fail(Category::argument, "name at least one output to keep");
  std::set<std::string> wanted;
  for (const std::string& name : names) {
    if (std::ranges::count(chain.output_names(), lower_case(name)) == 0)
      refuse_output_name(name, chain.output_names());
    wanted.insert(lower_case(name));
  }
  Liveness liveness(std::move(wanted));
  std::vector<std::shared_ptr<const Step>> needed;
  for (auto step = chain.steps().rbegin(); step != chain.steps().rend(); ++step) {
    if (liveness.step_back_over(**step)) needed.push_back(*step);
  }
  Chain result;
  for (; !needed.empty(); needed.pop_back()) result.append(needed.back());
  return result;
}

Chain in_planes(const Chain& chain) {
  Chain result;
  const auto end_in_planes = [&] {
    if (!result.is_finished()) result.append(make_step("planar", {}));
  };
  for (const auto& step : chain.steps()) {
    if (step->output_name() != nullptr) end_in_planes();
    result.append(step);
  }
  if (chain.output_names().empty()) end_in_planes();
  return result;
}

void refuse_output_name(const std::string& name, const std::vector<std::string>& outputs) {
  std::string known;
  for (const std::string& each : outputs) known += concat(known.empty() ? "" : ", ", each);
  fail(Category::argument, "no output is named ", steps::quoted(name), "; the pipeline has ",
       known.empty() ? "no output step" : known);
}

}  // namespace pixfuse::steps
