// `name`, `use` and `output`, which let a pipeline come back to an image and give several results.
// They add no work of their own.
#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_use(const Step& step, Graph& graph) {
  const auto& image = step.get<NamedImage>("label");
  const Format format = format_of(graph, image);
  if (const std::string remedy = remedy_for_operand(format, format); !remedy.empty())
    step.refuse_value("label", '$', image.name, " is ", to_string(format), "; ", remedy);
  if (graph.named(image.name) == nullptr) graph.rely_on_meaning(image.name, format.meaning);
  graph.set_result(add_named_image(graph, image));
  graph.set_meaning(format.meaning);
}

}  // namespace

Descriptor name_step() {
  return {
      .name = "name",
      .summary = "Names the image so far, for later steps",
      .formula =
          "The image is unchanged. After it, $NAME is that image, and hides a variable of the same "
          "name. A name that is given within brackets ends with them.",
      .example = "name sharp | gaussian 2 | absdiff $sharp",
      .parameters = {{"label", new_name(), "in any letter case", Given::bare_always}},
      .role = Role::naming,
      .lower = [](const Step& step,
                  Graph& graph) { graph.name_result(step.get<std::string>("label")); },
  };
}

Descriptor use_step() {
  return {
      .name = "use",
      .summary = "Goes on from a named image",
      .formula =
          "The image so far becomes the one that an earlier step has named, or else the variable "
          "of that name, with its own size, type and white level. The pipeline's result must still "
          "depend on its input.",
      .example = "name photo | gray | threshold 128 | name bright | use photo | mask $bright",
      .parameters = {{"label", image_name(), "with or without its $", Given::bare_always}},
      .role = Role::naming,
      .lower = lower_use,
  };
}

Descriptor output_step() {
  return {
      .name = "output",
      .summary = "Makes the image or measurement so far a named result",
      .formula =
          "Each result has the bytes that its own steps would give alone. A pipeline with any "
          "output must end in one. Later steps go on from the same image: after a measurement from "
          "the one that was measured, and after planar from the one before it.",
      .example = "gray | threshold 128 | output mask",
      .parameters = {{"label", new_name(), "in any letter case", Given::bare_always}},
      .role = Role::output,
      .lower = [](const Step& step,
                  Graph& graph) { graph.add_output(step.get<std::string>("label")); },
  };
}

}  // namespace pixfuse::steps
