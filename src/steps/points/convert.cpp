#include "steps/points/convert.hpp"

#include <numeric>

#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

/// In lowest terms, so that `u8` to `u16` and back is exact in single precision.
void map_range(scalar::Scale& scale, int channels, int from, int to) {
  const int common = std::gcd(from, to);
  const int multiplier = to / common;
  const int divisor = from / common;
  for (int c = 0; c < channels; ++c) {
    scale.multiplier[c] = static_cast<float>(multiplier);
    scale.offset[c] = -0.0F;
    scale.divisor[c] = static_cast<float>(divisor);
  }
}

Type type_of(const Step& step) {
  for (const Type type : {Type::u8, Type::u16, Type::f16, Type::bf16}) {
    if (to_string(type) == step.get<std::string>("type")) return type;
  }
  return Type::f32;
}

void check_convert(const Step& step) {
  if (step.has("scale") && step.has("bits")) {
    step.refuse_value("bits", "scale= and bits= both set the factor; give one of them");
  }
}

void lower_convert(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const Type from = format.type;
  const Type to = type_of(step);
  if (from == to && !step.has("scale") && !step.has("bits")) return;

  scalar::Scale scale = full_range_scale(from, to);
  const int colours = colour_count(format);
  if (step.has("scale")) {
    map_range(scale, colours, 1, 1);
    std::fill_n(scale.multiplier, colours, static_cast<float>(step.get<double>("scale")));
  } else if (step.has("bits")) {
    if (from != Type::u16 && to != Type::u16) {
      step.refuse_value("bits", "bits= says how much of a u16 is used, but this converts ",
                        to_string(from), " to ", to_string(to), "; leave it out");
    }
    const int used = (1 << static_cast<int>(step.get<double>("bits"))) - 1;
    const bool of_source = from == Type::u16;
    map_range(scale, colours, of_source ? used : white(from), of_source ? white(to) : used);
  }
  graph.append(Formula{scale}, with_type(format, to));
}

}  // namespace

scalar::Scale full_range_scale(Type from, Type to) {
  scalar::Scale scale{};
  map_range(scale, kMaxChannels, white(from), white(to));
  return scale;
}

NodeId add_conversion(Graph& graph, NodeId image, Type type) {
  const Format format = graph[image].format;
  if (format.type == type) return image;
  return graph.add(Formula{full_range_scale(format.type, type)}, {image}, with_type(format, type));
}

Descriptor convert_step() {
  return {
      .name = "convert",
      .summary = "Changes the type of the samples",
      .formula =
          "v * (the new max) / (the old max), with that fraction in lowest terms, in single "
          "precision. max is 255, 65535, or 1 for floats. Integers round half up and saturate, and "
          "NaN gives 0. f16 and bf16 round to the nearest, ties to even, and only planar can "
          "follow them.",
      .example = "convert u16 | gaussian 2 | convert u8",
      .parameters =
          {
              {"type", word({"u8", "u16", "f32", "f16", "bf16"}), "the result's type",
               Given::bare_always},
              {"scale", any_number(), "the factor to use instead; scale=1 keeps the values"},
              {"bits", whole_number(1, 16),
               "how many bits of a u16 are used: of the source if it is one, else of the result"},
          },
      .check = check_convert,
      .lower = lower_convert,
  };
}

}  // namespace pixfuse::steps
