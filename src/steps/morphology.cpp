#include <utility>

#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using Keep = Rank::Keep;

template <Keep kKeep>
void lower_once(const Step& step, Graph& graph) {
  graph.append(
      Rank{centred_window(step.get<Size>("size")), border_of(step, graph.output()), kKeep});
}

/// The second window is the first one reflected, so that even sizes move nothing.
template <Keep kFirst, Keep kSecond>
void lower_there_and_back(const Step& step, Graph& graph) {
  const Reach reach = centred_window(step.get<Size>("size"));
  const Border border = border_of(step, graph.output());
  graph.append(Rank{reach, border, kFirst});
  graph.append(Rank{reach.reflected(), border, kSecond});
}

Descriptor with_window(Descriptor descriptor) {
  descriptor.formula += " Pixels outside the image are ignored, unless another border is named.";
  descriptor.parameters = with_border({window_parameter()}, BorderRule::shrink, Shrink::allowed);
  descriptor.check = check_border;
  return descriptor;
}

}  // namespace

Descriptor erode_step() {
  return with_window({
      .name = "erode",
      .summary = "The least value in a window; shrinks bright shapes",
      .formula = "The minimum over the window, channel by channel.",
      .example = "threshold 128 | erode 3",
      .lower = lower_once<Keep::least>,
  });
}

Descriptor dilate_step() {
  return with_window({
      .name = "dilate",
      .summary = "The greatest value in a window; grows bright shapes",
      .formula = "The maximum over the window, channel by channel.",
      .example = "gray | box 7 | dilate 5",
      .lower = lower_once<Keep::greatest>,
  });
}

Descriptor open_step() {
  return with_window({
      .name = "open",
      .summary = "Removes bright specks smaller than a window",
      .formula = "erode, then dilate with the window reflected, so that nothing moves.",
      .example = "gray | gaussian size=5 | threshold 128 | open 3",
      .lower = lower_there_and_back<Keep::least, Keep::greatest>,
  });
}

Descriptor close_step() {
  return with_window({
      .name = "close",
      .summary = "Fills dark gaps smaller than a window",
      .formula = "dilate, then erode with the window reflected, so that nothing moves.",
      .example = "threshold 128 | close 5x3",
      .lower = lower_there_and_back<Keep::greatest, Keep::least>,
  });
}

}  // namespace pixfuse::steps
