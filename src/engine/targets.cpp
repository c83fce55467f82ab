#include "engine/targets.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "engine/view_checks.hpp"
#include "steps/outputs.hpp"

namespace pixfuse {
namespace {

Format format_with_profile(const Graph& graph, const Result& result, const Format& input) {
  Format format = graph.format_of(result);
  format.profile = input.profile.suited_to(format);
  return format;
}

View view_of_values(const Graph& graph, const Result& result, const ConstView& input,
                    const Target::Values& values) {
  const std::size_t needed = input.frames() * result.values->names.size();
  if (values.span.size() != needed) {
    fail(Category::argument, "the measurement", result.name.empty() ? "" : " ", result.name,
         " gives ", needed, " values, but the span holds ", values.span.size());
  }
  const Device memory = values.memory == Device() ? input.device() : memory_of(values.memory);
  if (is_gpu(memory) && memory != input.device()) {
    fail(Category::argument, "the input is on ", to_string(input.device()),
         ", but the values are to go to ", to_string(memory), "; keep them there, or on the host");
  }
  return {
      values.span.data(), graph.storage_of(result), {.frames = input.frames(), .device = memory}};
}

/// A measurement that stores its image has two results of one name, so the kind counts too.
std::size_t index_of_result(const Graph& graph, const Target& target) {
  const std::span<const Result> results = graph.results();
  const std::string name = steps::lower_case(target.name);
  const bool is_image = std::holds_alternative<View>(target.memory);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].name == name && results[i].is_image() == is_image) return i;
  }
  std::vector<std::string> names;
  for (const Result& result : results) {
    if (result.name == name) {
      fail(Category::argument, "the result '", name, "' is ",
           is_image ? "a measurement, so it needs a span of doubles"
                    : "an image, so it needs a view");
    }
    if (!result.name.empty()) names.push_back(result.name);
  }
  steps::refuse_output_name(target.name, names);
}

}  // namespace

void check_one_result(const Graph& graph) {
  if (!graph.has_several_outputs()) return;
  fail(Category::argument, "this pipeline has ", graph.results().size(),
       " outputs, and this call is for one result; pick it with only() (in C++, run_all() gives "
       "them all)");
}

Format result_format(const Graph& graph, const Format& input) {
  check_one_result(graph);
  return format_with_profile(graph, graph.results().front(), input);
}

std::vector<ResultFormat> result_formats(const Graph& graph, const Format& input) {
  std::vector<ResultFormat> formats;
  for (const Result& result : graph.results()) {
    formats.push_back({result.name, format_with_profile(graph, result, input),
                       result.is_image() ? ValueShape() : result.values->shape});
  }
  return formats;
}

Measurements measurements_for(const Result& result, std::int64_t frames) {
  const auto& [shape, names] = *result.values;
  return {names, std::vector<double>(frames * names.size()), shape, result.name};
}

Results results_for(const Graph& graph, const ConstView& input, Targets& targets) {
  Results results;
  for (const Result& result : graph.results()) {
    if (result.is_image()) {
      Image image(format_with_profile(graph, result, input.format()), input.frames(),
                  input.device());
      targets.emplace_back(result.name, image.view());
      results.images.emplace(result.name, std::move(image));
    } else {
      Measurements& made = results.measurements[result.name];
      made = measurements_for(result, input.frames());
      targets.emplace_back(result.name, made.values, Device::cpu());
    }
  }
  return results;
}

std::vector<View> outputs_for(const Graph& graph, const ConstView& input, const Targets& targets) {
  const std::span<const Result> results = graph.results();
  std::vector<const Target*> by_result(results.size());
  for (const Target& target : targets) {
    if (std::exchange(by_result[index_of_result(graph, target)], &target) != nullptr)
      fail(Category::argument, "the result '", target.name, "' has two targets; keep one");
  }
  std::vector<View> outputs;
  outputs.reserve(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (by_result[i] == nullptr) {
      fail(Category::argument, "the result '", results[i].name,
           "' has no target; give it one, or leave it out with only()");
    }
    const auto* values = std::get_if<Target::Values>(&by_result[i]->memory);
    outputs.push_back(values != nullptr ? view_of_values(graph, results[i], input, *values)
                                        : std::get<View>(by_result[i]->memory));
  }
  return outputs;
}

std::vector<View> outputs_for(const Graph& graph, const ConstView& input,
                              const std::optional<View>& image,
                              const std::optional<Target::Values>& values) {
  check_one_result(graph);
  const bool measures = graph.measurement().has_value();
  if (measures && !values)
    fail(Category::argument, "this pipeline ends in a measurement; use measure()");
  if (!measures && values)
    fail(Category::argument, "this pipeline does not end in a measurement; use run()");
  if (graph.stores() && !image) {
    fail(Category::argument,
         "this run was prepared with store_measured, so it needs an output too");
  }
  if (!graph.stores() && image)
    fail(Category::argument, "this run stores no image; prepare it with store_measured");
  std::vector<View> outputs;
  if (image) outputs.push_back(*image);
  if (values) outputs.push_back(view_of_values(graph, graph.results().back(), input, *values));
  return outputs;
}

Targets targets_of(const Graph& graph, std::span<const View> outputs) {
  Targets targets;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Result& result = graph.results()[i];
    const View& view = outputs[i];
    if (result.is_image()) {
      targets.emplace_back(result.name, view);
    } else {
      const std::size_t count = view.frames() * result.values->names.size();
      targets.emplace_back(result.name, std::span(reinterpret_cast<double*>(view.data()), count),
                           view.device());
    }
  }
  return targets;
}

}  // namespace pixfuse
