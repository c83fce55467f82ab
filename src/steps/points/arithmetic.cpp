#include <cmath>

#include "steps/open_numbers.hpp"
#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using Operation = Combination::Operation;

template <Operation kOperation>
void lower_arithmetic(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Type type = graph.output().type;
  const bool divides_integers = kOperation == Operation::divide && type != Type::f32;
  const Number scale =
      kOperation == Operation::mask ? Number{1} : numbers_of(step, "scale", graph).front();
  graph.set_result(add_combination(step, "operand", graph, source,
                                   divides_integers ? Operation::divide_or_zero : kOperation, scale,
                                   type));
  restore_alpha(graph, source);
}

/// A factor usually brightens or darkens, and white stays. But one that takes white to the type's
/// own, as 16 does for 12 bits, is a change of units. So is any that shrinks samples of no known
/// range, since that is how they are brought into one.
template <Operation kOperation>
std::optional<float> white_after_scaling(const Step& step, const Format& input) {
  if ((step.is_open("scale") || step.is_open("operand")) && input.meaning.white != kFullRange)
    refuse_open(step);
  const double scale = std::abs(step.get<double>("scale"));
  const auto* numbers = step.get_if<Colour>("operand");
  const std::optional<float> level = input.white();
  if (numbers == nullptr && kOperation == Operation::divide) {  // a ratio, whose white is `scale`
    const bool is_full = level ? scale > 0.99 * white(input.type) : scale <= white(input.type);
    return is_full ? kFullRange : input.meaning.white;
  }
  double factor = scale;
  if (numbers != nullptr && kOperation == Operation::multiply) factor *= numbers->channels.front();
  if (numbers != nullptr && kOperation == Operation::divide) factor /= numbers->channels.front();
  const bool is_full =
      level ? std::abs(*level * factor / white(input.type) - 1) < 0.01 : std::abs(factor) < 1;
  return is_full ? kFullRange : input.meaning.white;
}

ParameterSpec operand_parameter() {
  return opened({"operand", operand(),
                 "an image has this one's size, any type, and one channel or as many as this one",
                 Given::bare_always});
}

Descriptor with_operand(Descriptor descriptor) {
  descriptor.formula +=
      " It is computed in single precision, and then rounded to the image's type.";
  descriptor.parameters = {
      operand_parameter(),
      opened({"scale", any_number(), "multiplies the result", Given::by_name, "1"})};
  return descriptor;
}

}  // namespace

Descriptor add_step() {
  return with_operand({
      .name = "add",
      .summary = "Adds a number or an image",
      .formula = "(v + OPERAND) * scale.",
      .example = "add (flip horizontal) scale=0.5",
      .lower = lower_arithmetic<Operation::add>,
      .white_after = white_after_scaling<Operation::add>,
  });
}

Descriptor subtract_step() {
  return with_operand({
      .name = "subtract",
      .summary = "Subtracts a number or an image",
      .formula = "(v - OPERAND) * scale.",
      .example = "subtract (open 7)",
      .lower = lower_arithmetic<Operation::subtract>,
      .white_after = white_after_scaling<Operation::subtract>,
  });
}

Descriptor absdiff_step() {
  return with_operand({
      .name = "absdiff",
      .summary = "The distance from a number or an image",
      .formula = "abs(v - OPERAND) * scale.",
      .example = "absdiff $background | gray | threshold 30",
      .lower = lower_arithmetic<Operation::difference>,
      .white_after = white_after_scaling<Operation::difference>,
  });
}

Descriptor multiply_step() {
  return with_operand({
      .name = "multiply",
      .summary = "Multiplies by a number or an image",
      .formula = "v * OPERAND * scale.",
      .example = "multiply 1.5",
      .lower = lower_arithmetic<Operation::multiply>,
      .white_after = white_after_scaling<Operation::multiply>,
  });
}

Descriptor divide_step() {
  return with_operand({
      .name = "divide",
      .summary = "Divides by a number or an image",
      .formula = "v * scale / OPERAND. An integer divided by 0 is 0.",
      .example = "gray | divide (close 15) scale=255",
      .lower = lower_arithmetic<Operation::divide>,
      .white_after = white_after_scaling<Operation::divide>,
  });
}

Descriptor mask_step() {
  return {
      .name = "mask",
      .summary = "Blacks out where another image is 0",
      .formula = "0 where OPERAND is 0, else v.",
      .example = "mask (gray | threshold otsu)",
      .parameters = {operand_parameter()},
      .lower = lower_arithmetic<Operation::mask>,
  };
}

}  // namespace pixfuse::steps
