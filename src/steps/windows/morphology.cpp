#include <utility>

#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"
#include "steps/windows/rank.hpp"

namespace pixfuse::steps {
namespace {

using Keep = Rank::Keep;

bool is_disk(const Step& step) { return step.get<std::string>("shape") == "disk"; }

void check_morphology(const Step& step) {
  check_border(step);
  const auto& size = step.get<Size>("size");
  if (is_disk(step) && (size.width != size.height || size.width > kMaxRankSide)) {
    step.refuse_value("size", "the size of a disk is one number, up to ", kMaxRankSide);
  }
}

Rank rank_of(const Step& step, const Format& format, Keep keep) {
  Reach reach = centred_window(step.get<Size>("size"));
  if (is_disk(step)) reach.right = reach.bottom = reach.left;
  return {reach, border_of(step, format), keep, is_disk(step)};
}

template <Keep kKeep>
void lower_once(const Step& step, Graph& graph) {
  append_rank(graph, rank_of(step, graph.output(), kKeep));
}

/// The second window is the first one reflected, so that even sizes move nothing.
template <Keep kFirst, Keep kSecond>
void lower_there_and_back(const Step& step, Graph& graph) {
  const Rank there = rank_of(step, graph.output(), kFirst);
  append_rank(graph, there);
  append_rank(graph, Rank{there.reach.reflected(), there.border, kSecond, there.disk});
}

Descriptor with_window(Descriptor descriptor) {
  descriptor.formula +=
      " Pixels outside the image are ignored, unless another border is named. Alpha is filtered "
      "like any channel, and a hidden colour ranks first. NaN ranks last, and -0 below 0.";
  descriptor.parameters = with_border(
      {window_parameter(),
       {"shape", word({"square", "disk"}),
        "a disk is dx² + dy² <= (size / 2)², the half rounded down", Given::by_name, "square"}},
      BorderRule::shrink, Shrink::allowed);
  descriptor.check = check_morphology;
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
