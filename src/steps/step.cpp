#include "steps/step.hpp"

#include <algorithm>
#include <utility>

#include "steps/parser.hpp"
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

/// Calls `value_of` with each name that follows a `$`, and puts what it gives in their place.
template <class ValueOf>
std::string substituted(std::string_view pattern, ValueOf value_of) {
  std::string text;
  for (std::size_t at = 0; (at = pattern.find('$')) != pattern.npos;) {
    const std::size_t end = std::min(
        pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at + 1), pattern.size());
    text += concat(pattern.substr(0, at), value_of(std::string(Span{at + 1, end}.in(pattern))));
    pattern.remove_prefix(end);
  }
  return concat(text, pattern);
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
    slots_[index] = slot_for(specs[index], argument.value);
  }
  for (std::size_t i = 0; i < specs.size(); ++i) {
    Slot& slot = slots_[i];
    if (slot.is_filled()) {
      slot.changed = !slot.value || to_text(*slot.value) != specs[i].default_text;
    } else if (!specs[i].default_text.empty()) {
      slot.value = specs[i].type.read(specs[i].default_text);
    } else if (specs[i].given == Given::bare_always) {
      refuse(descriptor_->name, " needs its ", specs[i].name, ": ", specs[i].type.accepts);
    }
  }
  check();
}

void Step::check() const {
  const bool all_known = std::ranges::all_of(slots_, &std::string::empty, &Slot::pattern);
  if (all_known && descriptor_->check != nullptr) descriptor_->check(*this);
}

std::size_t Step::index_for(const Argument& argument) const {
  const auto& specs = descriptor_->parameters;
  const std::string_view typed = argument.name.in(*source_);
  const std::string name = lower_case(typed);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const bool taken = slots_[i].is_filled();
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
  const auto named = std::ranges::find(specs, lower_case(extra), &ParameterSpec::name);
  if (named != specs.end()) {
    fail_at(*source_, argument.value,
            concat(extra, " is a parameter of ", descriptor_->name, ", and needs a value, as in ",
                   extra, '=', named->default_text == "false" ? "true" : "VALUE",
                   find_descriptor(extra) != nullptr ? "; for the step, put | before it" : ""));
  }
  fail_at(*source_, argument.value,
          concat("unexpected ", quoted(extra), "; ",
                 find_descriptor(extra) != nullptr ? "put | between steps"
                                                   : concat("the form is: ", usage(*descriptor_))));
}

Step::Slot Step::slot_for(const ParameterSpec& spec, Span span) const {
  const std::string_view text = span.in(*source_);
  if (spec.type.takes_images && text.starts_with('(') && text.ends_with(')')) {
    auto branch =
        std::make_shared<const Chain>(parse_branch(source_, {span.begin + 1, span.end - 1}));
    if (branch->is_finished()) {
      fail_at(*source_, span,
              "steps in brackets must give an image, so none of them can be a "
              "measurement or planar");
    }
    return {std::move(branch), span};
  }
  if (text.find('$') == text.npos) return {read(spec, text, span), span};

  std::string pattern = lower_case(text);
  std::erase_if(pattern, [](char c) { return c == ' ' || c == '\t'; });
  const std::string rest = substituted(pattern, [&](const std::string& name) {
    if (name.empty()) fail_at(*source_, span, "a name is missing after $");
    return "";
  });
  if (rest.find_first_not_of("0123456789+-.ex,/;") != rest.npos) {
    fail_at(*source_, span, "a $name stands for a whole value, or for one number in a list");
  }
  return {.value = {}, .span = span, .pattern = std::move(pattern)};
}

Value Step::read(const ParameterSpec& spec, std::string_view text, Span span) const {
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

Value Step::bind(const ParameterSpec& spec, const Slot& slot, const Bindings& bindings) const {
  std::optional<NamedImage> image;
  const std::string text = substituted(slot.pattern, [&](const std::string& name) {
    const auto found = bindings.find(name);
    if (found == bindings.end()) {
      fail_at(*source_, slot.span,
              concat('$', name, " has no value; give it one with --set ", name, "=NUMBER",
                     spec.type.takes_images ? concat(" or --set ", name, "=@FILE") : "",
                     " (in the library, among the run's variables)"));
    }
    if (const auto* number = std::get_if<double>(&found->second)) return number_text(*number);
    if (!spec.type.takes_images || slot.pattern != '$' + name) {
      fail_at(*source_, slot.span, concat('$', name, " is an image, but must be a number here"));
    }
    image = {name, std::get<Format>(found->second)};
    return std::string();
  });
  return image ? *image : read(spec, text, slot.span);
}

Step Step::bound(const Bindings& bindings) const {
  Step step = *this;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = step.slots_[i];
    if (const Chain* branch = slot.branch()) {
      slot.value = std::make_shared<const Chain>(branch->bound(bindings));
    } else if (!slot.pattern.empty()) {
      slot.value = bind(descriptor_->parameters[i], slot, bindings);
      slot.pattern.clear();
    }
  }
  step.check();
  return step;
}

std::set<std::string> Step::variables() const {
  std::set<std::string> names;
  for (const Slot& slot : slots_) {
    if (const Chain* branch = slot.branch()) names.merge(branch->variables());
    substituted(slot.pattern, [&](const std::string& name) { return *names.insert(name).first; });
  }
  return names;
}

std::size_t Step::step_count() const {
  std::size_t count = 1;
  for (const Slot& slot : slots_) {
    if (const Chain* branch = slot.branch()) count += branch->step_count();
  }
  return count;
}

const Chain* Step::Slot::branch() const {
  return value && std::holds_alternative<Branch>(*value) ? std::get<Branch>(*value).get() : nullptr;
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
    const Slot& slot = slots_[i];
    bare = bare && slot.changed && spec.given != Given::by_name;
    if (!slot.changed) continue;
    text +=
        concat(' ', bare ? "" : spec.name + '=', slot.value ? to_text(*slot.value) : slot.pattern);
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
