#include "steps/geometry/placing.hpp"
#include "steps/open_numbers.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

constexpr double kFarthest = 10 * kMaxSide;

void lower_translate(const Step& step, Graph& graph) {
  const Format format = graph.output();
  append_warp(graph, {scalar::Warping::Kind::shift, false, size_of(format), size_of(format)},
              numbers_of(step, "shift", graph), border_of(step, format));
}

}  // namespace

Descriptor translate_step() {
  const ValueType pair = list(concat("two numbers, as in 10,-5, within ", kFarthest, " of 0"), {2},
                              number(-kFarthest, kFarthest));
  return {
      .name = "translate",
      .summary = "Shifts the image",
      .formula =
          "The result at (x, y) is the source at (x - DX, y - DY). Whole pixels are copied; "
          "fractions are bilinear, as in affine.",
      .example = "translate 20,-10 fill=white",
      .parameters = with_border(
          {opened({"shift", pair, "DX,DY; positive is right and down", Given::bare_always})},
          BorderRule::constant),
      .check = check_border,
      .lower = lower_translate,
  };
}

}  // namespace pixfuse::steps
