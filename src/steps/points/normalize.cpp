#include <algorithm>
#include <cmath>

#include "steps/meaning.hpp"
#include "steps/points/convert.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void check_normalize(const Step& step) {
  if (step.has("preset") == (step.has("mean") || step.has("std"))) {
    step.refuse("normalize takes either a preset, as in 'normalize imagenet', or mean= and std=");
  }
  const auto* deviations = step.get_if<Numbers>("std");
  if (deviations != nullptr && std::ranges::min(*deviations) < 1e-30) {
    step.refuse_value("std", "each std must be above 0");
  }
}

Pixel numbers_for(const Step& step, std::string_view name, const Numbers& imagenet, double usual,
                  const Format& colours) {
  if (step.has("preset")) return per_channel(step, "preset", {imagenet}, colours);
  return per_channel(step, name, {step.has(name) ? step.get<Numbers>(name) : Numbers{usual}},
                     colours);
}

/// The integers that the last formula took to floats from 0 to 1, if it did.
std::optional<Format> just_converted(const Graph& graph) {
  NodeId id = graph.result();
  while (id > 0 && graph[id].as<PixelProgram>() == nullptr && !graph[id].inputs.empty())
    id = graph[id].inputs.front();
  const auto scale = as_rescaling(graph[id].as<PixelProgram>());
  if (!scale) return std::nullopt;
  const Format& from = graph[graph[id].inputs.front()].format;
  const bool is_to_one = from.white() == scale->divisor[0] / scale->multiplier[0];
  return from.type != Type::f32 && is_to_one ? std::optional(from) : std::nullopt;
}

/// An integer image lies between 0 and 1, so a far larger mean or deviation is in its own units.
void check_in_whites(const Step& step, const Format& format) {
  constexpr double kLargestLikely = 4;
  for (const char* name : {"mean", "std"}) {
    const auto* numbers = step.get_if<Numbers>(name);
    const auto is_large = [](double number) { return std::abs(number) > kLargestLikely; };
    if (numbers == nullptr || std::ranges::none_of(*numbers, is_large)) continue;
    const double level = needed_white(step, format);
    step.refuse_value(name, "the ", name, " counts white as 1, but this one looks like ", level,
                      "ths; divide mean and std by ", level,
                      ", or keep the image's values with 'convert f32 scale=1' before this step");
  }
}

void lower_normalize(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const Format colours = without_alpha(format);
  const Pixel means = numbers_for(step, "mean", {0.485, 0.456, 0.406}, 0, colours);
  const Pixel deviations = numbers_for(step, "std", {0.229, 0.224, 0.225}, 1, colours);
  if (const auto integers = format.type != Type::f32 ? format : just_converted(graph))
    check_in_whites(step, *integers);
  if (step.has("preset")) need_rgb(step, format);
  // With no known white, the caller's own numbers can only be in the image's units.
  const double level = step.has("preset") ? needed_white(step, format, "give mean= and std=")
                                          : format.white().value_or(1);
  Rescaling scale = full_range_scale(format.type, Type::f32);
  for (int c = 0; c < colours.channels; ++c) {
    scale.offset[c] = static_cast<float>(-means[c] * level);
    scale.divisor[c] = static_cast<float>(deviations[c] * level);
  }
  graph.append(program_of(scale, format.channels), with_type(format, Type::f32));
}

}  // namespace

Descriptor normalize_step() {
  const ValueType each = list("a number, or one number per channel", {1, 2, 3, 4}, any_number());
  return {
      .name = "normalize",
      .summary = "Centres and scales each channel, as models expect",
      .formula =
          "f32: (v / white - mean) / std, computed as (v - mean * white) / (std * white) in single "
          "precision. If the image has no known white, mean= and std= are in its own units. For an "
          "integer image, one that is over 4 is refused.",
      .example = "rgb | resize short=40 | crop 32 | normalize imagenet | planar",
      .parameters =
          {
              {"preset", word({"imagenet"}), "mean=0.485,0.456,0.406 std=0.229,0.224,0.225",
               Given::bare},
              {"mean", each, "in RGB order, where white is 1; 0 if only std is given"},
              {"std", each, "in RGB order, where white is 1; 1 if only mean is given"},
          },
      .check = check_normalize,
      .lower = lower_normalize,
      .white_after = [](const Step&, const Format&) -> std::optional<float> { return kFullRange; },
  };
}

}  // namespace pixfuse::steps
