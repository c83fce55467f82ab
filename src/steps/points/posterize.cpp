#include <cmath>

#include "steps/meaning.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_posterize(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const double levels = std::exp2(step.get<double>("bits"));
  // An integer's white is the last of its levels, and a float's lies just past them.
  const double stride = (needed_white(step, format) + (format.type == Type::f32 ? 0 : 1)) / levels;
  if (format.type != Type::f32 && stride <= 1) return;

  ProgramBuilder code;
  const int width = code.constant(stride);
  const int first = code.constant(0);
  const int last = code.constant(levels - 1);
  std::vector<int> results;
  for (int c = 0; c < colour_count(format); ++c) {
    const int level =
        code.apply(Opcode::floor, {code.apply(Opcode::divide, {code.sample(0, c), width})});
    const int within =
        code.apply(Opcode::minimum, {code.apply(Opcode::maximum, {level, first}), last});
    results.push_back(code.apply(Opcode::multiply, {within, width}));
  }
  if (format.alpha) results.push_back(code.sample(0, format.channels - 1));
  graph.append(code.finish(results), format);
}

}  // namespace

Descriptor posterize_step() {
  return {
      .name = "posterize",
      .summary = "Keeps only the highest bits of each sample",
      .formula =
          "clamp(floor(v / s), 0, 2^BITS - 1) * s, where s is (white + 1) / 2^BITS, or for f32 "
          "white / 2^BITS.",
      .example = "posterize 3",
      .parameters = {{"bits", whole_number(1, 16), "how many stay", Given::bare_always}},
      .lower = lower_posterize,
  };
}

}  // namespace pixfuse::steps
