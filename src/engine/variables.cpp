#include "engine/variables.hpp"

#include <algorithm>

#include "core/no_data.hpp"
#include "core/overloaded.hpp"

namespace pixfuse {
namespace {

const Variable* find(const std::string& name, const Variables& variables) {
  const Variable* found = nullptr;
  for (const Variable& variable : variables) {
    if (steps::lower_case(variable.name) != name) continue;
    if (found != nullptr) fail(Category::argument, '$', name, " is given twice; keep one value");
    found = &variable;
  }
  return found;
}

}  // namespace

steps::Bindings bindings_for(const std::vector<std::string>& names, const Variables& variables) {
  steps::Bindings bindings;
  for (const std::string& name : names) {
    const Variable* variable = find(name, variables);
    if (variable == nullptr) continue;
    std::visit(Overloaded{[&](const ConstView& view) { bindings[name] = view.format(); },
                          [&](const auto& other) { bindings[name] = other; }},
               variable->value);
  }
  return bindings;
}

std::vector<ConstView> operands_for(const Graph& graph, const Variables& variables) {
  std::vector<ConstView> views;
  for (const Node& node : graph.nodes()) {
    if (node.as<Input>() == nullptr || node.as<Input>()->operand < 0) continue;
    const std::string& name = graph.operand_names()[node.as<Input>()->operand];
    const Variable* variable = find(name, variables);
    const auto* view = variable != nullptr ? std::get_if<ConstView>(&variable->value) : nullptr;
    if (view == nullptr) {
      fail(Category::argument, '$', name,
           " needs pixels; give a view of them among the run's variables");
    }
    if (view->format() != node.format) {
      fail(Category::argument, '$', name, " is ", to_string(view->format()),
           ", but the run was prepared for ", to_string(node.format));
    }
    if (const std::optional<float> mark = view->format().meaning.no_data)
      fail(Category::argument, '$', name, " has missing samples: ", no_data_remedy(*mark));
    if (const auto relied = graph.operand_meanings().find(name);
        relied != graph.operand_meanings().end() && relied->second != view->format().meaning) {
      fail(Category::argument, '$', name, " has another white level or colour space than the run ",
           "was prepared for; prepare it again, or use Pipeline::run");
    }
    views.push_back(*view);
  }
  return views;
}

bool has_other_numbers(const steps::Bindings& fixed, const Variables& variables) {
  return std::ranges::any_of(fixed, [&](const auto& binding) {
    const auto* number = std::get_if<double>(&binding.second);
    const Variable* variable = find(binding.first, variables);
    if (number == nullptr || variable == nullptr) return false;
    const auto* given = std::get_if<double>(&variable->value);
    return given == nullptr || *given != *number;
  });
}

Variables overridden(const Variables& usual, const Variables& given) {
  Variables all = given;
  for (const Variable& variable : usual) {
    const bool is_image = std::holds_alternative<ConstView>(variable.value);
    if (find(steps::lower_case(variable.name), given) != nullptr) continue;
    // The memory of an image that a run was prepared with may be gone.
    all.push_back(is_image ? Variable(variable.name, std::get<ConstView>(variable.value).format())
                           : variable);
  }
  return all;
}

}  // namespace pixfuse
