#include <algorithm>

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

void lower_normalize(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const Format colours = without_alpha(format);
  const Pixel means = numbers_for(step, "mean", {0.485, 0.456, 0.406}, 0, colours);
  const Pixel deviations = numbers_for(step, "std", {0.229, 0.224, 0.225}, 1, colours);
  scalar::Scale scale = full_range_scale(format.type, Type::f32);
  for (int c = 0; c < colours.channels; ++c) {
    scale.offset[c] = static_cast<float>(-means[c] * white(format.type));
    scale.divisor[c] = static_cast<float>(deviations[c] * white(format.type));
  }
  graph.append(Formula{scale}, with_type(format, Type::f32));
}

}  // namespace

Descriptor normalize_step() {
  const ValueType each = list("a number, or one number per channel", {1, 2, 3, 4}, any_number());
  return {
      .name = "normalize",
      .summary = "Centres and scales each channel, as models expect",
      .formula =
          "f32: (v / max - mean) / std, computed as (v - mean * max) / (std * max) in single "
          "precision.",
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
  };
}

}  // namespace pixfuse::steps
