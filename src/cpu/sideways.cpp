#include "cpu/sideways.hpp"

#include <algorithm>
#include <utility>

#include "core/overloaded.hpp"

namespace pixfuse::cpu {
namespace {

constexpr Index kWidestNarrow = 16;
constexpr Index kLeastNarrowHeight = 32;
/// About how many pixels can be transposed in the time that a stage takes to start a row.
constexpr double kPixelsPerRowStart = 16;

bool is_narrow(const Node& node) {
  return node.format.width <= kWidestNarrow && node.format.height >= kLeastNarrowHeight;
}

Taps transposed(const Taps& taps, const Reach& reach) {
  Taps by_column;
  by_column.reserve(taps.size());
  for (int x = 0; x < reach.width(); ++x) {
    for (int y = 0; y < reach.height(); ++y) by_column.push_back(taps[y * reach.width() + x]);
  }
  return by_column;
}

void transpose(Primitive& primitive) {
  std::visit(Overloaded{
                 [](Linear& linear) {
                   if (auto* separable = std::get_if<Separable>(&linear.weights))
                     std::swap(separable->row, separable->column);
                   if (auto* dense = std::get_if<Dense>(&linear.weights))
                     dense->taps = transposed(dense->taps, linear.reach);
                 },
                 [](RealLinear& linear) {
                   if (!linear.column.empty()) std::swap(linear.row, linear.column);
                 },
                 [](Remap& remap) { std::swap(remap.x, remap.y); },
                 [](Resample& resample) { std::swap(resample.x, resample.y); },
                 [](Warp& warp) { std::swap(warp.width, warp.height); },
                 [](Reduce& reduce) { std::swap(reduce.columns, reduce.rows); },
                 [](auto&) {},
             },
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
  if (upright.runs_as_one_row()) return false;
  bool has_narrow = false;
  double rows_saved = 0;
  double pixels_transposed = 0;
  for (const auto& [id, demand] : upright.demands()) {
    has_narrow = has_narrow || is_narrow(upright.graph()[id]);
    rows_saved += demand.height - demand.width;
    if (upright.group().reads_node(id) || upright.group().stores == id)
      pixels_transposed += demand.width * demand.height;
  }
  return has_narrow && rows_saved * kPixelsPerRowStart > pixels_transposed;
}

Graph transposed(Graph graph) {
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    Node node = graph[id];
    std::swap(node.format.width, node.format.height);
    transpose(node.primitive);
    graph.rewrite(id, std::move(node));
  }
  return graph;
}

}  // namespace pixfuse::cpu
