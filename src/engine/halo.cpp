// What a pipeline needs around a chunk of an image, worked out from its graph.
#include "pixfuse/halo.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "engine/pipeline_chain.hpp"
#include "engine/targets.hpp"
#include "engine/variables.hpp"

namespace pixfuse {
namespace {

constexpr std::int64_t kAnySize = std::numeric_limits<std::int64_t>::max();

BorderRule rule_of(const Traits& traits) {
  return traits.shift ? traits.shift->rule
                      : traits.padding.value_or(Border{BorderRule::constant}).rule;
}

/// Why the node gives other pixels on a chunk than on the whole; null if it does not.
const char* obstacle(const Node& node) {
  if (!node.is_image()) return "it depends on all pixels at once";
  if (node.traits.uses_position)
    return "it depends on the image's size, or on each pixel's place in it";
  return rule_of(node.traits) == BorderRule::wrap ? "border=wrap reads the opposite edge" : nullptr;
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
      if (const char* why = obstacle(graph.nodes()[id])) {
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

/// What the result at place 0 reads, before any border applies. Places count towards that side,
/// from the opposite edge.
Span offsets(const Traits& traits, Side side) {
  const Reach& around = traits.reach;
  const Shift shift = traits.shift.value_or(Shift());
  const Span span = side == Side::left || side == Side::right
                        ? Span{shift.dx - around.left, shift.dx + around.right + 1}
                        : Span{shift.dy - around.top, shift.dy + around.bottom + 1};
  return side == Side::right || side == Side::bottom ? span : Span{1 - span.end, 1 - span.begin};
}

/// What the result at place `from` needs of a node. Results before it need nothing of that node.
struct Need {
  Span span;
  std::int64_t from;
};

Need through(const Traits& traits, Side side, std::int64_t size, const Need& need) {
  const Span step = offsets(traits, side);
  const Span covered{need.span.begin + step.begin, need.span.end + step.end - 1};
  const BorderRule rule = rule_of(traits);
  // Results that read only a constant border need no pixel.
  const std::int64_t idle =
      rule == BorderRule::constant
          ? std::max<std::int64_t>({0, 1 - covered.end, covered.begin - (size - 1)})
          : 0;
  return {source_span(covered, rule, size), need.from + idle};
}

/// When a result moves by one pixel, nothing that it reads moves by more. So the first result along
/// an axis reaches at least as far ahead as any other, and only that one need be traced.
std::int64_t margin(const Graph& graph, Side side) {
  const bool across = side == Side::left || side == Side::right;
  const std::int64_t size = across ? graph.input().width : graph.input().height;
  std::vector<std::optional<Need>> needs(graph.nodes().size());
  needs[graph.result()] = Need{{0, 1}, 0};
  std::int64_t farthest = 0;
  for (NodeId id = graph.result(); id >= 0; --id) {
    if (!needs[id]) continue;
    farthest = std::max(farthest, needs[id]->span.end - 1 - needs[id]->from);
    const Need next = through(graph[id].traits, side, size, *needs[id]);
    for (const NodeId input : graph[id].inputs) {
      const Need other = needs[input].value_or(next);
      needs[input] = Need{hull(next.span, other.span), std::min(next.from, other.from)};
    }
  }
  return farthest;
}

}  // namespace

Halo halo(const Pipeline& pipeline, const Format& whole, const Options& options) {
  const steps::Chain& chain = chain_of(pipeline);
  const steps::Bindings bindings = known_bindings(pipeline.variable_names(), options);
  const Graph graph = chain.bound(bindings).lower(whole, kAnySize, options.max_memory);
  check_one_result(graph);
  // A second size finds the steps that happen to do nothing at this one, such as a crop to it.
  for (const int grown : {0, 1}) check_chunkable(chain, whole, bindings, grown);
  return {margin(graph, Side::left), margin(graph, Side::top), margin(graph, Side::right),
          margin(graph, Side::bottom)};
}

}  // namespace pixfuse
