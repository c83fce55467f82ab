#include "steps/shared_parameters.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "primitives/types.hpp"
#include "steps/missing_samples.hpp"

namespace pixfuse::steps {
namespace {

constexpr std::array kRules{BorderRule::mirror, BorderRule::symmetric, BorderRule::replicate,
                            BorderRule::wrap,   BorderRule::constant,  BorderRule::shrink};

ValueType border_rule(Shrink shrink) {
  std::vector<std::string> names;
  for (const BorderRule rule : kRules) {
    if (rule != BorderRule::shrink || shrink == Shrink::allowed)
      names.emplace_back(to_string(rule));
  }
  ValueType type = word(names);
  type.read = [read = type.read](std::string_view text, const NumberOf& number_of) {
    if (lower_case(text) != "reflect") return read(text, number_of);
    throw BadValue(
        "libraries disagree on 'reflect', so choose mirror (cb|abc) or symmetric (ba|abc)");
  };
  return type;
}

BorderRule rule_of(const Step& step) {
  return *std::find_if(kRules.begin(), kRules.end(), [&](BorderRule rule) {
    return to_string(rule) == step.get<std::string>("border");
  });
}

}  // namespace

ParameterSpec window_parameter(int longest_side) {
  return {"size", sides(longest_side), "the window, anchored at size / 2", Given::bare_always};
}

Reach centred_window(const Size& size) {
  return Reach::centred(static_cast<int>(size.width), static_cast<int>(size.height));
}

ParameterSpec fill_parameter(const std::string& use) {
  return {"fill", colour(),
          use + "; a lone number is for every channel, and a colour with no alpha is opaque",
          Given::by_name, "0"};
}

Pixel pixel_of(const Step& step, std::string_view name, const Format& format) {
  const Pixel pixel = per_channel(step, name, step.get<Colour>(name), format);
  for (const double value : pixel) {
    if (!holds_sample(format.type, value)) {
      step.refuse_value(name, "the ", name, " of a ", to_string(format.type),
                        " image is a whole number from 0 to ", white(format.type), ", not ", value);
    }
  }
  return pixel;
}

Pixel fill_of(const Step& step, const Format& format) {
  if (step.changes("fill")) return pixel_of(step, "fill", format);
  const Pixel empty = empty_pixel(format);
  // A pipeline's text leaves `fill=0` out, so it cannot mean anything but the default.
  if (step.is_written("fill") && empty != Pixel{}) {
    step.refuse_value("fill", "this image has missing samples, so say which is meant: leave the ",
                      "fill out to add missing ones, or write fill=black to add zeros");
  }
  return empty;
}

std::vector<ParameterSpec> with_border(std::vector<ParameterSpec> parameters, BorderRule usual,
                                       Shrink shrink) {
  parameters.push_back({"border", border_rule(shrink), "what lies outside the image",
                        Given::by_name, std::string(to_string(usual))});
  parameters.push_back(fill_parameter("the value of a constant border"));
  return parameters;
}

void check_border(const Step& step) {
  if (step.changes("fill") && rule_of(step) != BorderRule::constant) {
    step.refuse_value("fill", "a fill is used only by a constant border; add border=constant");
  }
}

Border border_of(const Step& step, const Format& format) {
  return {rule_of(step), fill_of(step, format)};
}

}  // namespace pixfuse::steps
