#include "steps/shared_parameters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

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
  type.read = [read = type.read](std::string_view text) {
    if (lower_case(text) != "reflect") return read(text);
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

ParameterSpec window_parameter() {
  return {"size", window_size(), "the window, anchored at size / 2", Given::bare_always};
}

Reach centred_window(const Size& size) {
  return Reach::centred(static_cast<int>(size.width), static_cast<int>(size.height));
}

std::vector<ParameterSpec> with_border(std::vector<ParameterSpec> parameters, BorderRule usual,
                                       Shrink shrink) {
  parameters.push_back({"border", border_rule(shrink), "what lies outside the image",
                        Given::by_name, std::string(to_string(usual))});
  parameters.push_back({"fill", colour(), "the value of a constant border", Given::by_name, "0"});
  return parameters;
}

void check_border(const Step& step) {
  if (step.changes("fill") && rule_of(step) != BorderRule::constant) {
    step.refuse_value("fill", "a fill is used only by a constant border; add border=constant");
  }
}

Border border_of(const Step& step, const Format& format) {
  const auto& fill = step.get<Numbers>("fill");
  if (fill.size() != 1 && std::ssize(fill) != format.channels) {
    step.refuse_value("fill", "the fill has ", fill.size(), " numbers, but the image here is ",
                      to_string(format), "; give one number, or one per channel");
  }
  Border border{rule_of(step), {}};
  for (int c = 0; c < format.channels; ++c) {
    const double value = fill[fill.size() == 1 ? 0 : c];
    if (value < 0 || value > 255 || value != std::trunc(value)) {
      step.refuse_value("fill", "the fill of a u8 image is a whole number from 0 to 255, not ",
                        value);
    }
    border.fill[c] = value;
  }
  return border;
}

}  // namespace pixfuse::steps
