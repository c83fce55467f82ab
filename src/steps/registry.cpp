#include "steps/registry.hpp"

#include <mutex>

#include "core/fork.hpp"
#include "pixfuse/steps.hpp"

namespace pixfuse {
namespace steps {

const std::vector<Descriptor>& descriptors() {
  static constinit ForkSafeMutex mutex;
  const std::scoped_lock lock(mutex);  // so that no fork comes while the table is made
  static const std::vector<Descriptor> all{
#define PIXFUSE_STEP(name) name##_step(),
#define PIXFUSE_TYPED_STEP PIXFUSE_STEP
#include "pixfuse/step_list.inc"
  };
  return all;
}

const Descriptor* find_descriptor(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const Descriptor& descriptor : descriptors()) {
    if (descriptor.name == lower) return &descriptor;
  }
  return nullptr;
}

std::string unknown_step(std::string_view name) {
  std::vector<std::string> names;
  for (const Descriptor& descriptor : descriptors()) names.push_back(descriptor.name);
  return concat("unknown step ", quoted(name), "; ", suggestion(name, names));
}

}  // namespace steps

namespace {

decltype(StepInfo::Parameter::typed_default) typed_default_of(const steps::ParameterSpec& spec) {
  if (spec.default_text.empty()) return {};
  const steps::Value value = spec.type.read(spec.default_text, {});
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* number = std::get_if<double>(&value)) return *number;
  const auto* colour = std::get_if<steps::Colour>(&value);
  if (colour != nullptr && colour->channels.size() == 1) return colour->channels.front();
  return spec.default_text;
}

StepInfo info_of(const steps::Descriptor& descriptor) {
  using Given = steps::ParameterSpec::Given;
  StepInfo info{descriptor.name,    usage(descriptor),  descriptor.summary,
                descriptor.formula, descriptor.example, {}};
  for (const steps::ParameterSpec& spec : descriptor.parameters) {
    info.parameters.push_back({spec.name, spec.type.accepts, spec.summary, spec.default_text,
                               spec.given == Given::bare_always, spec.given != Given::by_name,
                               spec.type.forms, typed_default_of(spec)});
  }
  return info;
}

}  // namespace

std::string_view to_string(ValueForm::Kind kind) noexcept {
  switch (kind) {
    case ValueForm::Kind::flag: return "flag";
    case ValueForm::Kind::number: return "number";
    case ValueForm::Kind::whole_number: return "whole_number";
    case ValueForm::Kind::word: return "word";
    case ValueForm::Kind::sample_type: return "sample_type";
    case ValueForm::Kind::size: return "size";
    case ValueForm::Kind::numbers: return "numbers";
    case ValueForm::Kind::colour: return "colour";
    case ValueForm::Kind::kernel: return "kernel";
    case ValueForm::Kind::formula: return "formula";
    case ValueForm::Kind::image: return "image";
    case ValueForm::Kind::new_name: return "new_name";
    case ValueForm::Kind::image_name: return "image_name";
  }
  return "unknown";
}

std::vector<StepInfo> list_steps() {
  std::vector<StepInfo> list;
  for (const steps::Descriptor& descriptor : steps::descriptors()) {
    list.push_back(info_of(descriptor));
  }
  return list;
}

StepInfo describe_step(std::string_view name) {
  const steps::Descriptor* descriptor = steps::find_descriptor(name);
  if (descriptor == nullptr) fail(Category::pipeline, steps::unknown_step(name));
  return info_of(*descriptor);
}

}  // namespace pixfuse
