#include "core/limits.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower(const Step& step, Graph& graph) {
  const auto& shift = step.get<Numbers>("shift");
  const Format format = graph.output();
  graph.append(Remap{.x = {.size = format.width, .start = -static_cast<std::int64_t>(shift[0])},
                     .y = {.size = format.height, .start = -static_cast<std::int64_t>(shift[1])},
                     .border = border_of(step, format)});
}

}  // namespace

Descriptor translate_step() {
  return {
      .name = "translate",
      .summary = "Shifts the image by whole pixels",
      .formula = "The result at (x, y) is the source at (x - DX, y - DY).",
      .example = "translate 20,-10 fill=255",
      .parameters = with_border({{"shift", whole_pair(10 * kMaxSide),
                                  "DX,DY; positive is right and down", Given::bare_always}},
                                BorderRule::constant),
      .check = check_border,
      .lower = lower,
  };
}

}  // namespace pixfuse::steps
