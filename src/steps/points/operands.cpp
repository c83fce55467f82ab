#include "steps/points/operands.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/no_data.hpp"
#include "steps/chain.hpp"
#include "steps/channel_layout.hpp"
#include "steps/hidden_colours.hpp"
#include "steps/open_numbers.hpp"

namespace pixfuse::steps {
namespace {

NodeId add_as_given(const Step& step, std::string_view name, Graph& graph) {
  if (const auto* image = step.get_if<NamedImage>(name)) {
    if (const Graph::Named* named = graph.named(image->name))
      check_none_missing(step, name, named->meaning);
    return add_named_image(graph, *image);
  }
  const NodeId trunk = graph.result();
  const Meaning meaning = graph.output().meaning;
  Graph::Names names = graph.names();
  step.get<Branch>(name)->append_to(graph);
  const NodeId branch = graph.result();
  check_none_missing(step, name, graph.output().meaning);
  graph.set_names(std::move(names));
  graph.set_result(trunk);
  graph.set_meaning(meaning);
  return branch;
}

void check_match(const Step& step, std::string_view name, const Format& operand,
                 const Format& image) {
  const auto refuse = [&](const auto&... remedy) {
    step.refuse_value(name, "the ", name, " is ", to_string(operand), ", but the image here is ",
                      to_string(image), "; ", remedy...);
  };
  if (const std::string remedy = remedy_for_operand(operand, image); !remedy.empty())
    refuse(remedy);
  if (colour_count(operand) != 1 && colour_count(operand) != colour_count(image)) {
    refuse("give it one channel, or as many as the image has, with gray or rgb");
  }
  if (operand.alpha && !image.alpha) {
    refuse(
        "the colours that its alpha hides would count, so first lay it over a colour with "
        "flatten, or drop its alpha with channels");
  }
}

/// What the steps so far have multiplied the input's samples by, in changing their type. It is 1
/// for a mask, which has no units.
double conversion_factor(const Graph& graph) {
  double factor = 1;
  for (NodeId id = graph.result(); !graph[id].inputs.empty(); id = graph[id].inputs.front()) {
    const Node& node = graph[id];
    if (node.format.type == graph[node.inputs.front()].format.type) continue;
    const auto rescaling = as_rescaling(node.as<PixelProgram>());
    if (!rescaling) return 1;
    factor *= static_cast<double>(rescaling->multiplier[0]) / rescaling->divisor[0];
  }
  return factor;
}

/// What `multiply` by a number has done to them besides.
double stated_factor(const Graph& graph) {
  double factor = 1;
  for (NodeId id = graph.result(); !graph[id].inputs.empty(); id = graph[id].inputs.front()) {
    const auto found = as_combination(graph[id].as<PixelProgram>());
    if (found && found->constant && found->operation == Combination::Operation::multiply)
      factor *= static_cast<double>(found->constant->front()) * found->scale;
  }
  return factor;
}

bool comes_from_result(const Graph& graph, NodeId id) {
  while (id > graph.result() && !graph[id].inputs.empty()) id = graph[id].inputs.front();
  return id == graph.result();
}

/// Another image of the input's type is in the input's units, as a dark frame is.
void check_units(const Step& step, std::string_view name, const Graph& graph, NodeId operand) {
  const Type type = graph.input().type;
  if (graph[operand].format.type != type || graph.output().type == type) return;
  if (comes_from_result(graph, operand)) return;
  const double factor = conversion_factor(graph);
  if (std::abs(factor - 1) < 1e-6 || std::abs(factor * stated_factor(graph) - 1) < 1e-6) return;
  step.refuse_value(name, "the ", name, " is ", to_string(type),
                    ", as the input was, but the image has since been rescaled to ",
                    to_string(graph.output().type), ", so their units differ; keep the image's ",
                    "values with 'convert f32 scale=1', or put this step before the conversion");
}

std::array<Number, kMaxChannels> numbers_by_channel(const Step& step, std::string_view name,
                                                    Graph& graph) {
  const bool is_open = step.is_open(name);
  const std::vector<Number> given = numbers_of(step, name, graph);
  Colour colour = step.get<Colour>(name);
  // Open numbers are sorted into channels by way of their indices.
  if (is_open) std::iota(colour.channels.begin(), colour.channels.end(), 0);
  std::array<Number, kMaxChannels> numbers;
  std::ranges::transform(
      per_channel(step, name, colour, without_alpha(graph.output())), numbers.begin(),
      [&](double each) { return is_open ? given[static_cast<std::size_t>(each)] : Number{each}; });
  return numbers;
}

}  // namespace

std::string remedy_for_operand(const Format& operand, const Format& image) {
  if (is_only_stored(operand.type) || operand.type == Type::i32) return "give it as f32";
  if (operand.width == image.width && operand.height == image.height) return "";
  return "resize or crop one of them, so that their sizes are equal";
}

Format format_of(const Graph& graph, const NamedImage& image) {
  const Graph::Named* named = graph.named(image.name);
  if (named == nullptr) return image.format;
  Format format = graph[named->node].format;
  format.meaning = named->meaning;
  return format;
}

void check_none_missing(const Step& step, std::string_view name, const Meaning& operand) {
  if (!operand.no_data) return;
  step.refuse_value(name, step.descriptor().name,
                    " would take missing samples for values: ", no_data_remedy(*operand.no_data));
}

NodeId add_named_image(Graph& graph, const NamedImage& image) {
  if (const Graph::Named* named = graph.named(image.name)) return named->node;
  check_format(image.format);
  const NodeId input = graph.add_operand(image.name, image.format);
  return image.format.planar ? graph.add(Replane{}, {input}) : input;
}

NodeId add_operand(const Step& step, std::string_view name, Graph& graph, LoneChannel lone) {
  const NodeId given = add_filled_hidden(graph, add_as_given(step, name, graph));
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

NodeId add_combination(Graph& graph, const Combination& combination, NodeId first, NodeId second,
                       std::optional<Type> result) {
  const Format image = graph[first].format;
  return graph.add(program_of(combination, image.channels, graph[second].format.channels),
                   {first, second}, with_type(image, result.value_or(image.type)));
}

NodeId add_combination(const Step& step, std::string_view name, Graph& graph, NodeId first,
                       Combination::Operation operation, const Number& scale, Type result) {
  const Format image = graph.output();
  const auto combine = [&](const Expr& operand, std::vector<NodeId> inputs) {
    return graph.add(program_of(operation, operand, scale, image.channels), std::move(inputs),
                     with_type(image, result));
  };
  if (step.get_if<Colour>(name) != nullptr)
    return combine(Expr(numbers_by_channel(step, name, graph)), {first});
  using enum Combination::Operation;
  const NodeId second = add_operand(step, name, graph, LoneChannel::serves_all);
  if (operation == add || operation == subtract || operation == difference)
    check_units(step, name, graph, second);
  return combine(Expr::sample(1, graph[second].format.channels), {first, second});
}

}  // namespace pixfuse::steps
