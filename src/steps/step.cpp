#include "steps/step.hpp"

#include <algorithm>
#include <utility>

#include "steps/registry.hpp"

namespace pixfuse::steps {
namespace {

using Given = ParameterSpec::Given;

std::string upper_case(std::string word) {
  for (char& c : word) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return word;
}

}  // namespace

Step::Step(std::shared_ptr<const std::string> source, Span name,
           const std::vector<Argument>& arguments)
    : source_(std::move(source)), name_(name), descriptor_(find_descriptor(name.in(*source_))) {
  if (descriptor_ == nullptr) refuse(unknown_step(name.in(*source_)));
  const auto& specs = descriptor_->parameters;
  slots_.assign(specs.size(), {.value = {}, .span = name});

  for (const Argument& argument : arguments) {
    const std::size_t index = index_for(argument);
    slots_[index] = {read(specs[index], argument.value), argument.value};
  }
  for (std::size_t i = 0; i < specs.size(); ++i) {
    Slot& slot = slots_[i];
    if (slot.value) {
      slot.changed = to_text(*slot.value) != specs[i].default_text;
    } else if (!specs[i].default_text.empty()) {
      slot.value = specs[i].type.read(specs[i].default_text);
    } else if (specs[i].given == Given::bare_always) {
      refuse(descriptor_->name, " needs its ", specs[i].name, ": ", specs[i].type.accepts);
    }
  }
  if (descriptor_->check != nullptr) descriptor_->check(*this);
}

std::size_t Step::index_for(const Argument& argument) const {
  const auto& specs = descriptor_->parameters;
  const std::string_view typed = argument.name.in(*source_);
  const std::string name = lower_case(typed);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const bool taken = slots_[i].value.has_value();
    if (name.empty() && specs[i].given != Given::by_name && !taken) return i;
    if (name == specs[i].name) {
      if (taken) fail_at(*source_, argument.name, concat(name, " is given twice"));
      return i;
    }
    names.push_back(specs[i].name);
  }
  if (!name.empty()) {
    fail_at(*source_, argument.name,
            concat(descriptor_->name, " has no parameter ", quoted(typed), "; ",
                   names.empty() ? "it takes none" : suggestion(name, names)));
  }
  const std::string_view extra = argument.value.in(*source_);
  fail_at(*source_, argument.value,
          concat("unexpected ", quoted(extra), "; ",
                 find_descriptor(extra) != nullptr ? "put | between steps"
                                                   : concat("the form is: ", usage(*descriptor_))));
}

Value Step::read(const ParameterSpec& spec, Span span) const {
  const std::string_view text = span.in(*source_);
  try {
    return spec.type.read(text);
  } catch (const BadValue& bad) {
    const std::string advice =
        text.starts_with('@') ? "only the command line reads @FILE" : bad.what();
    fail_at(*source_, span,
            concat("the ", spec.name, " of ", descriptor_->name, " must be ", spec.type.accepts,
                   ", not ", quoted(text), advice.empty() ? "" : "; ", advice));
  }
}

const Step::Slot& Step::slot(std::string_view name) const {
  const auto& specs = descriptor_->parameters;
  const auto spec = std::find_if(specs.begin(), specs.end(),
                                 [&](const ParameterSpec& each) { return each.name == name; });
  expect(spec != specs.end(), "a step to ask only for its own parameters");
  return slots_[spec - specs.begin()];
}

std::string Step::text() const {
  std::string text = descriptor_->name;
  bool bare = true;  // until a parameter is left out
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const ParameterSpec& spec = descriptor_->parameters[i];
    bare = bare && slots_[i].changed && spec.given != Given::by_name;
    if (slots_[i].changed)
      text += concat(' ', bare ? "" : spec.name + '=', to_text(*slots_[i].value));
  }
  return text;
}

std::string usage(const Descriptor& descriptor) {
  std::string text = descriptor.name;
  for (const ParameterSpec& spec : descriptor.parameters) {
    switch (spec.given) {
      case Given::bare_always: text += concat(' ', upper_case(spec.name)); break;
      case Given::bare: text += concat(" [", upper_case(spec.name), ']'); break;
      case Given::by_name: text += concat(" [", spec.name, "=]"); break;
    }
  }
  return text;
}

}  // namespace pixfuse::steps
