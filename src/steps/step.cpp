#include "steps/step.hpp"

#include <algorithm>
#include <utility>

#include "steps/formulas/formula.hpp"
#include "steps/parser.hpp"
#include "steps/registry.hpp"
#include "steps/variable_names.hpp"

namespace pixfuse::steps {
namespace {

using Given = ParameterSpec::Given;

std::string upper_case(std::string word) {
  for (char& c : word) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return word;
}

std::vector<Number> numbers_in(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return {{*number}};
  const auto* colour = std::get_if<Colour>(&value);
  std::vector<Number> numbers;
  for (const double each : colour != nullptr ? colour->channels : std::get<Numbers>(value))
    numbers.push_back({each});
  return numbers;
}

}  // namespace

Step::Step(std::shared_ptr<const std::string> source, Span name,
           const std::vector<Argument>& arguments, const Files* files)
    : source_(std::move(source)), name_(name), descriptor_(find_descriptor(name.in(*source_))) {
  if (descriptor_ == nullptr) refuse(unknown_step(name.in(*source_)));
  const auto& specs = descriptor_->parameters;
  slots_.assign(specs.size(), {.value = {}, .span = name});

  for (const Argument& argument : arguments) {
    const std::size_t index = index_for(argument);
    slots_[index] = slot_for(specs[index], argument.value, files);
  }
  for (std::size_t i = 0; i < specs.size(); ++i) {
    Slot& slot = slots_[i];
    if (slot.is_filled()) {
      slot.written = true;
      slot.changed = !slot.value || to_text(*slot.value) != specs[i].default_text;
    } else if (!specs[i].default_text.empty()) {
      slot.value = specs[i].type.read(specs[i].default_text, {});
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

Step::Slot Step::slot_for(const ParameterSpec& spec, Span span, const Files* files) const {
  std::string_view text = span.in(*source_);
  if (spec.type.takes_images() && text.starts_with('(') && text.ends_with(')')) {
    auto branch =
        std::make_shared<const Chain>(parse_branch(source_, {span.begin + 1, span.end - 1}, files));
    if (!branch->output_names().empty())
      fail_at(*source_, span,
              "output cannot stand in brackets; name the image, and output it later");
    if (branch->is_finished()) {
      fail_at(*source_, span,
              "steps in brackets must give an image, so none of them can be a "
              "measurement or planar");
    }
    if (branch->nesting() >= kMaxNesting)
      fail_at(*source_, span, concat("brackets nest at most ", kMaxNesting, " deep"));
    return {std::move(branch), span};
  }
  if (spec.type.takes(ValueForm::Kind::formula))  // read in place, to show a mistake there
    return {Expression{std::make_shared<const ParsedFormula>(parse_formula(*source_, span))}, span};
  if (spec.type.takes(ValueForm::Kind::new_name)) return {read(spec, text, span), span};
  if (spec.type.takes(ValueForm::Kind::image_name)) {
    const std::string name =
        variable_length(text) == text.size() && !text.empty() ? name_in(text) : std::string(text);
    return {.value = {}, .span = span, .pattern = '$' + to_text(read(spec, name, span))};
  }
  std::string from_file;
  if (files != nullptr && text.starts_with('@'))
    text = from_file = files->value(file_name_at(*source_, span));
  if (text.find('$') == text.npos) return {read(spec, text, span), span};

  std::string pattern = lower_case(text);
  std::erase_if(pattern, [](char c) { return c == ' ' || c == '\t'; });
  if (names_in(pattern).contains("")) fail_at(*source_, span, "a name is missing after $");
  const bool may_be_list =
      spec.type.takes(ValueForm::Kind::numbers) && variable_length(pattern) == pattern.size();
  if (!may_be_list) (void)read(spec, pattern, span);  // its form can be checked already
  return {.value = {}, .span = span, .pattern = std::move(pattern)};
}

Value Step::read(const ParameterSpec& spec, std::string_view text, Span span,
                 const NumberOf& number_of) const {
  try {
    return spec.type.read(text, number_of);
  } catch (const BadValue& bad) {
    std::string advice = text.starts_with('@') ? "only the command line reads @FILE" : bad.what();
    std::string shown(text);
    if (number_of && variable_length(text) == text.size())
      shown = number_text(number_of(name_in(text)));
    const bool is_name =
        spec.type.takes(ValueForm::Kind::new_name) || spec.type.takes(ValueForm::Kind::image_name);
    for (const std::string& name : names_in(is_name ? "" : text)) {
      if (!number_of) advice = "a $name stands for a whole value, or for one number in a list";
      if (number_of)
        advice += concat(advice.empty() ? "" : ", ", '$', name, " is ", number_of(name));
    }
    fail_at(*source_, span,
            concat("the ", spec.name, " of ", descriptor_->name, " must be ", spec.type.accepts,
                   ", not ", steps::quoted(shown), advice.empty() ? "" : "; ", advice));
  }
}

const Bindings::mapped_type& Step::binding(const std::string& name, const ParameterSpec& spec,
                                           const Slot& slot, const Bindings& bindings) const {
  const auto found = bindings.find(name);
  if (found != bindings.end()) return found->second;
  if (spec.type.takes(ValueForm::Kind::image_name)) {
    std::vector<std::string> images;
    for (const auto& [known, value] : bindings) {
      if (std::holds_alternative<Format>(value)) images.push_back(known);
    }
    const std::optional<std::string> near = nearest(name, images);
    if (near)
      fail_at(*source_, slot.span,
              concat("no image is named ", name, "; did you mean '", *near, "'?"));
    fail_at(*source_, slot.span,
            concat("no image is named ", name, "; put 'name ", name,
                   "' before this step, or give one with --set ", name,
                   "=@FILE (in the library, among the run's variables)"));
  }
  const bool may_be_image = spec.type.takes_images() || spec.type.takes(ValueForm::Kind::formula);
  fail_at(*source_, slot.span,
          concat('$', name, " has no value; give it one with --set ", name, "=NUMBER",
                 may_be_image ? concat(" or --set ", name, "=@FILE") : "",
                 " (in the library, among the run's variables)"));
}

Value Step::bind(const ParameterSpec& spec, const Slot& slot, const Bindings& bindings) const {
  const bool is_name = spec.type.takes(ValueForm::Kind::image_name);
  if (is_name ||
      (spec.type.takes_images() && variable_length(slot.pattern) == slot.pattern.size())) {
    const std::string name = name_in(slot.pattern);
    if (const auto* format = std::get_if<Format>(&binding(name, spec, slot, bindings)))
      return NamedImage{name, *format};
    if (is_name)
      fail_at(*source_, slot.span, concat('$', name, " is a number, but must be an image here"));
  }
  if (variable_length(slot.pattern) == slot.pattern.size()) {
    const auto* list =
        std::get_if<GivenNumbers>(&binding(name_in(slot.pattern), spec, slot, bindings));
    if (list != nullptr && list->values.size() > 1) return read_whole(spec, slot, *list);
  }
  return read(spec, slot.pattern, slot.span, [&](const std::string& name) {
    return number_in(binding(name, spec, slot, bindings), name, slot);
  });
}

double Step::number_in(const Bindings::mapped_type& value, const std::string& name,
                       const Slot& slot) const {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  const auto* list = std::get_if<GivenNumbers>(&value);
  if (list != nullptr && list->values.size() == 1) return list->values.front();
  fail_at(*source_, slot.span,
          concat('$', name, " is ", list != nullptr ? "a list" : "an image",
                 ", but must be a number here"));
}

/// The parameter reads a pattern with a name for each number, as it would `$0,$1/$2,$3`.
Value Step::read_whole(const ParameterSpec& spec, const Slot& slot,
                       const GivenNumbers& numbers) const {
  const std::size_t count = numbers.values.size();
  const char between = spec.type.takes(ValueForm::Kind::size) ? 'x' : ',';
  std::string pattern;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) pattern += i % (count / numbers.rows) == 0 ? '/' : between;
    pattern += concat("${", i, '}');
  }
  try {
    return spec.type.read(
        pattern, [&](const std::string& index) { return numbers.values[std::stoul(index)]; });
  } catch (const BadValue&) {
    constexpr std::size_t kMostShown = 9;
    fail_at(*source_, slot.span,
            concat("the ", spec.name, " of ", descriptor_->name, " must be ", spec.type.accepts,
                   ", but ", slot.pattern, " is ",
                   count > kMostShown ? concat(count, " numbers") : to_text(numbers.values),
                   numbers.varies ? "" : "; for a value for each frame, use per_frame"));
  }
}

void Step::note_given(Slot& slot, const Bindings& bindings) {
  const std::string_view pattern = slot.pattern;
  slot.is_variable = true;
  int index = 0;  // of the number that the pattern has reached
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (std::string_view(",/;").find(pattern[at]) != std::string_view::npos) ++index;
    const std::size_t length = variable_length(pattern.substr(at));
    if (length == 0) continue;
    const auto* given =
        std::get_if<GivenNumbers>(&bindings.at(name_in(pattern.substr(at, length))));
    if (given == nullptr) continue;
    slot.varies |= given->varies;
    slot.is_unchecked |= given->is_unchecked;
    if (!given->first_column) continue;
    if (slot.numbers.empty()) slot.numbers = numbers_in(slot.value.value());
    const bool is_negated = at > 0 && pattern[at - 1] == '-';
    for (int i = 0; i < std::ssize(given->values); ++i) {
      const int column = *given->first_column + i;
      slot.numbers.at(index + i) = is_negated ? Number{.minus = column} : Number{.plus = column};
    }
  }
}

std::vector<Number> Step::numbers(std::string_view name) const {
  return is_open(name) ? slot(name).numbers : numbers_in(slot(name).value.value());
}

Step Step::bound(const Bindings& bindings) const {
  Step step = *this;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = step.slots_[i];
    if (const Chain* branch = slot.branch()) {
      slot.value = std::make_shared<const Chain>(branch->bound(bindings));
    } else if (const ParsedFormula* formula = slot.unbound_formula()) {
      for (const std::string& name : formula->variables) {
        const auto& given = binding(name, descriptor_->parameters[i], slot, bindings);
        if (!std::holds_alternative<Format>(given)) (void)number_in(given, name, slot);
        std::get<Expression>(slot.value.value()).bindings[name] = given;
      }
    } else if (!slot.pattern.empty()) {
      slot.value = bind(descriptor_->parameters[i], slot, bindings);
      note_given(slot, bindings);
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
    if (const ParsedFormula* formula = slot.unbound_formula())
      names.insert(formula->variables.begin(), formula->variables.end());
    names.merge(names_in(slot.pattern));
  }
  return names;
}

std::set<std::string> Step::operand_names() const {
  std::set<std::string> names;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    const ValueType& type = descriptor_->parameters[i].type;
    if (const Chain* branch = slot.branch()) {
      for (const auto& step : branch->steps()) names.merge(step->operand_names());
    }
    if (const ParsedFormula* formula = slot.unbound_formula())
      names.insert(formula->variables.begin(), formula->variables.end());
    if (type.takes_images() || type.takes(ValueForm::Kind::image_name))
      names.merge(names_in(slot.pattern));
  }
  return names;
}

std::set<std::string> Step::closed_names(Open level) const {
  std::set<std::string> names;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (const Chain* branch = slots_[i].branch()) {
      for (const auto& step : branch->steps()) names.merge(step->closed_names(level));
    }
    const ParameterSpec& spec = descriptor_->parameters[i];
    if (spec.open > level || (!spec.closed_by.empty() && changes(spec.closed_by)))
      names.merge(names_in(slots_[i].pattern));  // a formula has no pattern, and is always open
  }
  return names;
}

const std::string* Step::given_name() const {
  return descriptor_->role == Role::naming ? new_name() : nullptr;
}

const std::string* Step::output_name() const {
  return descriptor_->role == Role::output ? new_name() : nullptr;
}

const std::string* Step::new_name() const {
  for (const ParameterSpec& spec : descriptor_->parameters) {
    if (spec.type.takes(ValueForm::Kind::new_name)) return &get<std::string>(spec.name);
  }
  return nullptr;
}

std::size_t Step::step_count() const {
  std::size_t count = 1;
  for (const Slot& slot : slots_) {
    if (const Chain* branch = slot.branch()) count += branch->step_count();
  }
  return count;
}

int Step::nesting() const {
  int deepest = 0;
  for (const Slot& slot : slots_) {
    if (const Chain* branch = slot.branch()) deepest = std::max(deepest, branch->nesting() + 1);
  }
  return deepest;
}

const Chain* Step::Slot::branch() const {
  return value && std::holds_alternative<Branch>(*value) ? std::get<Branch>(*value).get() : nullptr;
}

const ParsedFormula* Step::Slot::unbound_formula() const {
  const auto* expression = value ? std::get_if<Expression>(&*value) : nullptr;
  return expression != nullptr && expression->bindings.empty() ? expression->formula.get()
                                                               : nullptr;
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
    std::string value = slot.value ? to_text(*slot.value) : slot.pattern;
    if (spec.type.takes(ValueForm::Kind::image_name)) value.erase(0, 1);  // its `$`
    text += concat(' ', bare ? "" : spec.name + '=', value);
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
