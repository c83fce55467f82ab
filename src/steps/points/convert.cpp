#include "steps/points/convert.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "steps/meaning.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

constexpr std::array kResultTypes{Type::u8, Type::u16, Type::f32, Type::f16, Type::bf16};

/// In lowest terms, so that `u8` to `u16` and back is exact in single precision.
void map_range(Rescaling& scale, int channels, double from, int to) {
  const bool is_whole = from == std::trunc(from) && from <= white(Type::u16);
  const double common = is_whole ? std::gcd(static_cast<int>(from), to) : 1;
  for (int c = 0; c < channels; ++c) {
    scale.multiplier[c] = static_cast<float>(to / common);
    scale.divisor[c] = static_cast<float>(from / common);
  }
}

int greatest_in_bits(const Step& step) {
  return (1 << static_cast<int>(step.get<double>("bits"))) - 1;
}

void check_convert(const Step& step) {
  if (step.has("scale") && step.has("bits")) {
    step.refuse_value("bits", "scale= and bits= both set the factor; give one of them");
  }
}

void lower_convert(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const Type from = format.type;
  const Type to = type_named(step.get<std::string>("type"));
  if (from == to && !step.has("scale") && !step.has("bits")) return;

  Rescaling scale = full_range_scale(from, to);
  const int colours = colour_count(format);
  const auto source_white = [&] {
    return needed_white(step, format, "add scale=1 to keep the values");
  };
  if (step.has("scale")) {
    map_range(scale, colours, 1, 1);
    std::fill_n(scale.multiplier.begin(), colours, static_cast<float>(step.get<double>("scale")));
  } else if (!step.has("bits")) {
    // Between floats, values stay whatever their range.
    if (from != Type::f32 || !is_only_stored(to))
      map_range(scale, colours, source_white(), white(to));
  } else if (from == Type::u16) {
    map_range(scale, colours, greatest_in_bits(step), white(to));
  } else if (to == Type::u16) {
    map_range(scale, colours, source_white(), greatest_in_bits(step));
  } else {
    step.refuse_value("bits", "bits= says how much of a u16 is used, but this converts ",
                      to_string(from), " to ", to_string(to), "; leave it out");
  }
  graph.append(program_of(scale, format.channels), with_type(format, to));
}

std::optional<float> white_after_convert(const Step& step, const Format& input) {
  const Type to = type_named(step.get<std::string>("type"));
  if (step.has("bits")) {
    const int used = greatest_in_bits(step);
    return input.type == Type::u16 || used == white(to) ? kFullRange : static_cast<float>(used);
  }
  const bool keeps_kind = input.type == to || (input.type == Type::f32 && is_only_stored(to));
  const bool keeps_values = !step.has("scale") || step.get<double>("scale") == 1;
  return keeps_kind && keeps_values ? input.meaning.white : kFullRange;
}

}  // namespace

ValueType result_type() { return sample_type({kResultTypes.begin(), kResultTypes.end()}); }

Type type_named(std::string_view name) {
  return *std::ranges::find(kResultTypes, name, [](Type type) { return to_string(type); });
}

Rescaling full_range_scale(Type from, Type to) {
  Rescaling scale{};
  map_range(scale, kMaxChannels, white(from), white(to));
  return scale;
}

NodeId add_conversion(Graph& graph, NodeId image, Type type) {
  const Format format = graph[image].format;
  if (format.type == type) return image;
  return graph.add(program_of(full_range_scale(format.type, type), format.channels), {image},
                   with_type(format, type));
}

Descriptor convert_step() {
  return {
      .name = "convert",
      .summary = "Changes the type of the samples",
      .formula =
          "v * (the new type's white) / (the image's white), with that fraction in lowest terms, "
          "in single precision. A type's white is 255, 65535, or 1 for floats. Integers round half "
          "up and saturate, and NaN gives 0. f16 and bf16 round to the nearest, ties to even, and "
          "only planar can follow them.",
      .example = "convert u16 | gaussian 2 | convert u8",
      .parameters =
          {
              {"type", result_type(), "the result's type", Given::bare_always},
              {"scale", any_number(), "the factor to use instead; scale=1 keeps the values"},
              {"bits", whole_number(1, 16),
               "how many bits of a u16 are used: of the source if it is one, else of the result"},
          },
      .check = check_convert,
      .lower = lower_convert,
      .white_after = white_after_convert,
  };
}

}  // namespace pixfuse::steps
