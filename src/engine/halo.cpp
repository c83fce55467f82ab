// What a pipeline needs around a chunk of an image, worked out from its graph.
#include "pixfuse/halo.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "engine/variables.hpp"
#include "steps/parser.hpp"

namespace pixfuse {
namespace {

constexpr std::int64_t kAnySize = std::numeric_limits<std::int64_t>::max();

BorderRule rule_of(const Primitive& primitive) {
  if (const auto* remap = std::get_if<Remap>(&primitive)) return remap->border.rule;
  return padding(primitive).value_or(Border{BorderRule::constant}).rule;
}

bool is_shift(const AxisMap& map, std::int64_t size) {
  return map.size == size && map.step == 1 && map.divisor == 1;
}

/// Why the node gives other pixels on a chunk than on the whole; null if it does not.
const char* obstacle(const Node& node, const Format& whole) {
  if (!node.is_image()) return "it depends on all pixels at once";
  const auto* remap = node.as<Remap>();
  if (node.as<Resample>() != nullptr || node.as<Warp>() != nullptr ||
      (remap != nullptr &&
       !(is_shift(remap->x, whole.width) && is_shift(remap->y, whole.height)))) {
    return "it depends on the image's size, or on each pixel's place in it";
  }
  return rule_of(node.primitive) == BorderRule::wrap ? "border=wrap reads the opposite edge"
                                                     : nullptr;
}

/// Lowers the steps one at a time, so that a refusal can name the one at fault.
void check_steps(const steps::Chain& chain, Graph& graph) {
  for (const auto& step : chain.steps()) {
    const steps::Descriptor& descriptor = step->descriptor();
    for (const steps::ParameterSpec& parameter : descriptor.parameters) {
      if (const auto* branch = step->get_if<steps::Branch>(parameter.name)) {
        Graph aside = graph;
        check_steps(**branch, aside);
      }
    }
    const std::size_t known = graph.nodes().size();
    descriptor.lower(*step, graph);
    for (std::size_t id = known; id < graph.nodes().size(); ++id) {
      if (const char* why = obstacle(graph.nodes()[id], graph.input())) {
        step->refuse(descriptor.name, " cannot run in chunks here: ", why,
                     "; leave it out, or run the pipeline on the whole image");
      }
    }
  }
}

/// `grown` is added to every side of the image and of its operands.
void check_chunkable(const steps::Chain& chain, const Format& whole, steps::Bindings bindings,
                     int grown) {
  const auto fitted = [&](Format format) {
    format.width = whole.width + grown;
    format.height = whole.height + grown;
    format.planar = false;
    return format;
  };
  for (auto& [name, binding] : bindings) {
    if (auto* format = std::get_if<Format>(&binding)) *format = fitted(*format);
  }
  Graph graph(fitted(whole));
  check_steps(chain.bound(bindings), graph);
}

enum class Side { left, top, right, bottom };

/// Places along one axis, ends included. They count towards one side, from the opposite edge.
struct Span {
  std::int64_t first;
  std::int64_t last;
};

/// What the result at place 0 reads, before any border applies.
Span offsets(const Primitive& primitive, Side side) {
  const Reach around = reach(primitive);
  const bool across = side == Side::left || side == Side::right;
  Span span = across ? Span{-around.left, around.right} : Span{-around.top, around.bottom};
  if (const auto* remap = std::get_if<Remap>(&primitive)) {
    span.first = span.last = (across ? remap->x : remap->y).start;
  }
  return side == Side::right || side == Side::bottom ? span : Span{-span.last, -span.first};
}

/// What the result at place `from` needs of a node. Results before it need nothing of that node.
struct Need {
  Span span;
  std::int64_t from;
};

Need through(const Primitive& primitive, Side side, std::int64_t size, const Need& need) {
  const Span step = offsets(primitive, side);
  const Span read{need.span.first + step.first, need.span.last + step.last};
  const std::int64_t edge = size - 1;
  Need result{read, need.from};
  const BorderRule rule = rule_of(primitive);
  if (rule == BorderRule::mirror || rule == BorderRule::symmetric) {
    const int repeated = rule == BorderRule::symmetric ? 1 : 0;
    result.span = {std::min(read.first, 2 * edge + repeated - read.last),
                   std::max(read.last, -read.first - repeated)};
  } else if (rule != BorderRule::replicate) {
    result.from += std::max<std::int64_t>({0, -read.last, read.first - edge});
  }
  result.span = {std::clamp<std::int64_t>(result.span.first, 0, edge),
                 std::clamp<std::int64_t>(result.span.last, 0, edge)};
  return result;
}

/// When a result moves by one pixel, nothing that it reads moves by more. So the first result along
/// an axis reaches at least as far ahead as any other, and only that one need be traced.
std::int64_t margin(const Graph& graph, Side side) {
  const bool across = side == Side::left || side == Side::right;
  const std::int64_t size = across ? graph.input().width : graph.input().height;
  std::vector<std::optional<Need>> needs(graph.nodes().size());
  needs[graph.result()] = Need{{0, 0}, 0};
  std::int64_t farthest = 0;
  for (NodeId id = graph.result(); id >= 0; --id) {
    if (!needs[id]) continue;
    farthest = std::max(farthest, needs[id]->span.last - needs[id]->from);
    const Need next = through(graph[id].primitive, side, size, *needs[id]);
    for (const NodeId input : graph[id].inputs) {
      const Need other = needs[input].value_or(next);
      needs[input] = Need{
          {std::min(next.span.first, other.span.first), std::max(next.span.last, other.span.last)},
          std::min(next.from, other.from)};
    }
  }
  return farthest;
}

}  // namespace

Halo halo(const Pipeline& pipeline, const Format& whole, const Options& options) {
  const steps::Chain chain = steps::parse(pipeline.text());
  const steps::Bindings bindings = bindings_for(pipeline.variable_names(), options.variables);
  const Graph graph = chain.bound(bindings).lower(whole, kAnySize, options.max_memory);
  // A second size finds the steps that happen to do nothing at this one, such as a crop to it.
  for (const int grown : {0, 1}) check_chunkable(chain, whole, bindings, grown);
  return {margin(graph, Side::left), margin(graph, Side::top), margin(graph, Side::right),
          margin(graph, Side::bottom)};
}

}  // namespace pixfuse
