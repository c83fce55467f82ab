#include "cpu/sideways.hpp"

#include <algorithm>
#include <utility>

#include "core/overloaded.hpp"
#include "cpu/stages/primitives.hpp"

namespace pixfuse::cpu {
namespace {

constexpr Index kWidestNarrow = 16;
constexpr Index kLeastNarrowHeight = 32;
/// About how many pixels can be transposed in the time that a stage takes to start a row.
constexpr double kPixelsPerRowStart = 16;

bool is_narrow(const Node& node) {
  return node.format.width <= kWidestNarrow && node.format.height >= kLeastNarrowHeight;
}

void transpose_any(Primitive& primitive) {
  std::visit(
      Overloaded{[](auto& each) { transpose(each); }, [](OneOf<Input, Fit, Summary> auto&) {}},
      primitive);
  std::visit(
      [](auto& window) {
        if constexpr (requires { window.reach; }) {
          const Reach upright = window.reach;
          window.reach = {upright.top, upright.left, upright.bottom, upright.right};
        }
      },
      primitive);
}

}  // namespace

bool has_narrow_image(const Graph& graph) { return std::ranges::any_of(graph.nodes(), is_narrow); }

bool is_faster_sideways(const Pass& upright) {
  if (upright.runs_as_one_row() && upright.group().reduces.empty()) return false;
  bool has_narrow = false;
  double rows_saved = 0;
  double pixels_transposed = 0;
  for (const auto& [id, demand] : upright.demands()) {
    has_narrow = has_narrow || is_narrow(upright.graph()[id]);
    rows_saved += demand.height - demand.width;
    if (upright.group().reads_node(id) || upright.group().stores_node(id))
      pixels_transposed += demand.width * demand.height;
  }
  return has_narrow && rows_saved * kPixelsPerRowStart > pixels_transposed;
}

Graph transposed(Graph graph) {
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    Node node = graph[id];
    std::swap(node.format.width, node.format.height);
    transpose_any(node.primitive);
    graph.rewrite(id, std::move(node.primitive), node.inputs, node.format);
  }
  return graph;
}

}  // namespace pixfuse::cpu
