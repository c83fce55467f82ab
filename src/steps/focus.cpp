#include "steps/gray.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower(const Step& /*step*/, Graph& graph) {
  const NodeId measured = graph.result();
  append_gray(graph);
  const NodeId totals = graph.add(Reduce{Reduce::Term::neighbour_differences}, {graph.result()});
  graph.measure(graph.add(Summary{Summary::Kind::totals}, {totals}), {"score"});
  graph.set_result(measured);
}

}  // namespace

Descriptor focus_step() {
  return {
      .name = "focus",
      .summary = "Measures sharpness; higher is sharper",
      .formula =
          "Of the image's gray. gradient: the sum of abs(I[x+1] - I[x]) + abs(I[y+1] - I[y]) "
          "over the pairs inside the image, an exact integer. It grows with size, light and "
          "noise, so it compares frames of one scene.",
      .example = "focus gradient",
      .parameters = {{"measure", word({"gradient"}), "the score to compute", Given::bare_always}},
      .measures = true,
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
