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
      gray_step(),      rgb_step(),       threshold_step(),   invert_step(),    levels_step(),
      convert_step(),   normalize_step(), channels_step(),    flatten_step(),   add_step(),
      subtract_step(),  absdiff_step(),   multiply_step(),    divide_step(),    mask_step(),
      flatfield_step(), planar_step(),    convolve_step(),    box_step(),       gaussian_step(),
      sharpen_step(),   sobel_step(),     laplacian_step(),   median_step(),    erode_step(),
      dilate_step(),    open_step(),      close_step(),       adaptive_step(),  sauvola_step(),
      resize_step(),    translate_step(), crop_step(),        pad_step(),       flip_step(),
      rotate_step(),    affine_step(),    perspective_step(), histogram_step(), stats_step(),
      count_step(),     focus_step(),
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

StepInfo info_of(const steps::Descriptor& descriptor) {
  using Given = steps::ParameterSpec::Given;
  StepInfo info{descriptor.name,    usage(descriptor),  descriptor.summary,
                descriptor.formula, descriptor.example, {}};
  for (const steps::ParameterSpec& spec : descriptor.parameters) {
    info.parameters.push_back({spec.name, spec.type.accepts, spec.summary, spec.default_text,
                               spec.given == Given::bare_always, spec.given != Given::by_name});
  }
  return info;
}

}  // namespace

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
