#include "steps/points/operands.hpp"

#include "steps/chain.hpp"
#include "steps/channel_layout.hpp"

namespace pixfuse::steps {
namespace {

NodeId add_as_given(const Step& step, std::string_view name, Graph& graph) {
  if (const auto* image = step.get_if<NamedImage>(name)) {
    check_format(image->format);
    const NodeId input = graph.add_operand(image->name, image->format);
    return image->format.planar ? graph.add(Replane{}, {input}) : input;
  }
  const NodeId trunk = graph.result();
  step.get<Branch>(name)->append_to(graph);
  const NodeId branch = graph.result();
  graph.set_result(trunk);
  return branch;
}

void check_match(const Step& step, std::string_view name, const Format& operand,
                 const Format& image) {
  const auto refuse = [&](const auto&... remedy) {
    step.refuse_value(name, "the ", name, " is ", to_string(operand), ", but the image here is ",
                      to_string(image), "; ", remedy...);
  };
  if (is_only_stored(operand.type)) refuse("give it as f32");
  if (operand.width != image.width || operand.height != image.height) {
    refuse("resize or crop one of them, so that their sizes are equal");
  }
  if (colour_count(operand) != 1 && colour_count(operand) != colour_count(image)) {
    refuse("give it one channel, or as many as the image has, with gray or rgb");
  }
}

}  // namespace

NodeId add_operand(const Step& step, std::string_view name, Graph& graph, LoneChannel lone) {
  const NodeId given = add_as_given(step, name, graph);
  const Format operand = graph[given].format;
  const Format image = graph.output();
  check_match(step, name, operand, image);
  if (colour_count(operand) == 1 && lone == LoneChannel::serves_all)
    return add_colours(graph, given);

  // What stands in alpha's place does not matter: the step puts the image's own back.
  Pick pick;
  for (int c = 0; c < image.channels && colour_count(operand) > 1; ++c) {
    pick.from[c] = std::min(place_of(place_of(c, image), operand), operand.channels - 1);
  }
  return add_pick(graph, given, pick, with_type(image, operand.type));
}

NodeId add_combination(const Step& step, std::string_view name, Graph& graph, NodeId first,
                       scalar::Combine combine, Type result) {
  const Format image = graph.output();
  std::vector inputs{first};
  if (const auto* numbers = step.get_if<Colour>(name)) {
    const Pixel constant = per_channel(step, name, *numbers, without_alpha(image));
    combine.has_constant = true;
    for (int c = 0; c < kMaxChannels; ++c) combine.constant[c] = static_cast<float>(constant[c]);
  } else {
    inputs.push_back(add_operand(step, name, graph, LoneChannel::serves_all));
  }
  return graph.add(Formula{combine}, inputs, with_type(image, result));
}

}  // namespace pixfuse::steps
