#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using Operation = scalar::Combine::Operation;

template <Operation kOperation>
void lower_arithmetic(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Type type = graph.output().type;
  scalar::Combine combine{.operation = kOperation, .zero_divides_to_zero = type != Type::f32};
  if (kOperation != Operation::mask) combine.scale = static_cast<float>(step.get<double>("scale"));
  graph.set_result(add_combination(step, "operand", graph, source, combine, type));
  restore_alpha(graph, source);
}

ParameterSpec operand_parameter() {
  return {"operand", operand(),
          "an image has this one's size, any type, and one channel or as many as this one",
          Given::bare_always};
}

Descriptor with_operand(Descriptor descriptor) {
  descriptor.formula +=
      " It is computed in single precision, and then rounded to the image's type.";
  descriptor.parameters = {operand_parameter(),
                           {"scale", any_number(), "multiplies the result", Given::by_name, "1"}};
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
  });
}

Descriptor subtract_step() {
  return with_operand({
      .name = "subtract",
      .summary = "Subtracts a number or an image",
      .formula = "(v - OPERAND) * scale.",
      .example = "subtract (open 7)",
      .lower = lower_arithmetic<Operation::subtract>,
  });
}

Descriptor absdiff_step() {
  return with_operand({
      .name = "absdiff",
      .summary = "The distance from a number or an image",
      .formula = "abs(v - OPERAND) * scale.",
      .example = "absdiff $background | gray | threshold 30",
      .lower = lower_arithmetic<Operation::difference>,
  });
}

Descriptor multiply_step() {
  return with_operand({
      .name = "multiply",
      .summary = "Multiplies by a number or an image",
      .formula = "v * OPERAND * scale.",
      .example = "multiply 1.5",
      .lower = lower_arithmetic<Operation::multiply>,
  });
}

Descriptor divide_step() {
  return with_operand({
      .name = "divide",
      .summary = "Divides by a number or an image",
      .formula = "v * scale / OPERAND. An integer divided by 0 is 0.",
      .example = "gray | divide (close 15) scale=255",
      .lower = lower_arithmetic<Operation::divide>,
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
