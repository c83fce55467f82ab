#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_patches(const Step& step, Graph& graph) {
  const auto whole = [&](std::string_view name) {
    return static_cast<int>(step.get<double>(name));
  };
  const Format format = graph.output();
  const int group = whole("size") * whole("merge");
  if (format.width % group != 0 || format.height % group != 0) {
    step.refuse("the image here is ", format.width, 'x', format.height, ", but its sides must be ",
                "multiples of ", group, "; first put 'resize multiple=", group,
                "' or 'pad multiple=", group, "'");
  }
  graph.append(Patches{
      {whole("size"), whole("merge"), whole("repeat"), static_cast<int>(format.width / group)}});
}

}  // namespace

Descriptor patches_step() {
  return {
      .name = "patches",
      .summary = "Stores a row for each square patch, as vision transformers take them",
      .formula =
          "Patches count row by row, or with merge=, group by group and then within each. A row "
          "holds each channel in turn, repeat times, line by line. It must be the last step, but "
          "for output.",
      .example = "resize multiple=8 | patches 4 merge=2 repeat=2",
      .parameters =
          {
              {"size", whole_number(1, 1024), "a patch's side", Given::bare_always},
              {"merge", whole_number(1, 64), "a group's side, in patches", Given::by_name, "1"},
              {"repeat", whole_number(1, 16), "the copies of each channel, which stand for frames",
               Given::by_name, "1"},
          },
      .role = Role::layout,
      .lower = lower_patches,
  };
}

}  // namespace pixfuse::steps
