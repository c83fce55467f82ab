#include "cpu/pass_memory.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "cpu/stages/primitives.hpp"

namespace pixfuse::cpu {
namespace {

constexpr double kPassBytes = 6 << 10;  ///< Its own bookkeeping.

PassMemory memory_of_node(const Extent& extent) {
  return std::visit(Overloaded{[&](const auto& primitive) { return memory_of(primitive, extent); },
                               [](const OneOf<Input, Fit, Summary> auto&) -> PassMemory {
                                 fail(Category::internal,
                                      "a pass with an input or a summary in it");
                               }},
                    extent.node.primitive);
}

/// The most columns of its input that a node needs for so many of its result.
double input_columns(const Node& node, const Format& input, double columns) {
  const bool sums_points = node.as<Reduce>() != nullptr && node.traits.reach.width() == 1;
  if (node.is_point() || sums_points) return columns;  // of a frame taken as one row, too
  double needed = columns + Window(node, input).x.depth();
  if (const auto* remap = node.as<Remap>()) {
    needed = remap->border.rule == BorderRule::wrap
                 ? real(input.width)
                 : columns * std::abs(real(remap->x.step) / real(remap->x.divisor)) + 2;
  } else if (const auto* resample = node.as<Resample>()) {
    const AxisFilter& axis = resample->x;
    needed = columns * real(axis.source) / real(axis.size) + real(most_taps(axis));
  }
  return std::min(needed, real(input.width) * (wraps(node) ? 2 : 1));
}

}  // namespace

PassMemory memory_of(const Pass& pass, const Strips& strips) {
  const Graph& graph = pass.graph();
  const double strip_count = real(std::ssize(strips.columns()));
  PassMemory all{3 * sizeof(Span) * strip_count + kPassBytes, kStageBytes};
  std::map<NodeId, double> columns;
  for (const NodeId end : pass.group().ends()) columns[end] = real(strips.widest());
  // Kernels work on an image in memory where it lies, unless its rows are short or scattered.
  const auto row_buffer = [&](NodeId id, double pixels, bool is_in_memory) {
    const Format& format = graph[id].format;
    const bool in_place =
        is_in_memory && !format.planar && pass.orientation() == Orientation::upright;
    return (in_place ? kLeastRun : pixels) * real(format.pixel_bytes());
  };
  for (const NodeId id : pass.group().stores) all.chain += row_buffer(id, columns[id], true);

  const std::vector<NodeId>& nodes = pass.group().nodes;
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const Node& node = graph[*id];
    const Format& input = graph[node.inputs.front()].format;
    const Extent extent{graph,       node,         pass.orientation(),
                        strip_count, columns[*id], input_columns(node, input, columns[*id])};
    const PassMemory own = memory_of_node(extent);
    all.tables += own.tables;
    all.chain += own.chain + (node.traits.padding ? kWindowBytes : kStageBytes);

    // A wrapping window takes its input through a remap, which may need a whole row.
    const double far_columns = wraps(node) ? real(input.width) : 0;
    if (wraps(node)) all.chain += wrap_stage_bytes(extent);
    if (!node.traits.needs_stored_input) {
      for (const NodeId each : node.inputs) {
        columns[each] = std::max({columns[each], extent.input_columns, far_columns});
        if (!node.is_gather())
          all.chain += row_buffer(each, extent.input_columns, pass.group().reads_node(each));
      }
    }
    if (pass.takers(*id) > 1) {
      const Index depth = std::min(pass.drift(*id).value(), node.format.height);
      all.chain += ring_bytes(real(depth), extent.columns * node.format.channels,
                              sample_bytes(node.format.type));
    }
  }
  return all;
}

}  // namespace pixfuse::cpu
