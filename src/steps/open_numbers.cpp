#include "steps/open_numbers.hpp"

#include <cmath>

namespace pixfuse::steps {

std::set<std::string> names_to_open(const Chain& chain, Open level) {
  std::set<std::string> names = chain.variables();
  for (const auto& step : chain.steps()) {
    for (const std::string& name : step->closed_names(level)) names.erase(name);
  }
  return names;
}

std::vector<Number> numbers_of(const Step& step, std::string_view name, Graph& graph) {
  const std::vector<Number> numbers = step.numbers(name);
  const ValueForm& form = step.spec(name).type.forms.front();
  for (const Number& number : numbers) {
    if (!number.is_open()) continue;
    graph.require({{number}, [least = form.least, greatest = form.greatest](const double* value) {
                     return *value >= least && *value <= greatest;
                   }});
  }
  return numbers;
}

void refuse_open(const Step& step) {
  step.refuse(step.descriptor().name, " must know its numbers here when it is planned");
}

}  // namespace pixfuse::steps
