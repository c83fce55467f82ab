#include "cpu/pass.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "cpu/stages/windows/fourier.hpp"

namespace pixfuse::cpu {
namespace {

/// Later windows may widen the work of an earlier one by this many pixels.
constexpr double kMostSharedHalo = 256;
/// More would crowd the cache, and stages call each other on the stack.
constexpr std::size_t kMostNodes = 96;

bool keeps_rows(const Node& node) {
  return node.traits.access == Access::window || !node.is_image() || node.as<Resample>() != nullptr;
}

bool reads_downward(const Remap& remap, Index height) {
  const bool stays_inside = remap.y.source(0) >= 0 && remap.y.source(remap.y.size - 1) < height;
  const BorderRule rule = remap.border.rule;
  return remap.y.step >= 0 &&
         (stays_inside || rule == BorderRule::constant || rule == BorderRule::replicate);
}

/// How many rows of its input a window may be holding or reading ahead.
Index rows_in_use(const Node& node, const Format& input) {
  const auto* linear = node.as<Linear>();
  const auto tiles = linear != nullptr ? fourier_plan(*linear, input) : std::nullopt;
  return Window(node, input).y.depth() + (tiles ? tiles->side : 0);
}

/// What a node needs of its input for the demand on its result.
Demand demand_on(const Format& input, const Node& node, Demand demand) {
  const auto stretch = [&](double x, double y) {
    demand = {demand.width * x, demand.height * y, demand.halo_columns * x, demand.halo_rows * y};
  };
  const auto ratio = [](Index a, Index b) {
    return std::abs(static_cast<double>(a) / static_cast<double>(b));
  };
  if (const auto* remap = node.as<Remap>()) {
    stretch(ratio(remap->x.step, remap->x.divisor), ratio(remap->y.step, remap->y.divisor));
  } else if (node.is_gather()) {
    constexpr double kFilterHalo = 3;
    demand.halo_columns += kFilterHalo;
    demand.halo_rows += kFilterHalo;
    stretch(ratio(input.width, node.format.width), ratio(input.height, node.format.height));
  } else {
    const Window window(node, input);
    demand.halo_columns += window.x.side() - 1;
    demand.halo_rows += window.y.side() - 1;
  }
  demand.width = std::clamp<double>(demand.width, 1, static_cast<double>(input.width));
  demand.height = std::clamp<double>(demand.height, 1, static_cast<double>(input.height));
  return demand;
}

}  // namespace

bool wraps(const Node& node) {
  const auto border = node.traits.padding;
  return border && border->rule == BorderRule::wrap;
}

Pass::Pass(const Graph& graph, plan::Group group, Orientation orientation)
    : graph_(graph), group_(std::move(group)), orientation_(orientation) {
  for (const NodeId end : group_.ends())
    demands_[end] = {static_cast<double>(format().width), static_cast<double>(format().height)};
  for (auto id = group_.nodes.rbegin(); id != group_.nodes.rend(); ++id) {
    for (const NodeId input : graph[*id].inputs) {
      if (!graph[input].is_image()) continue;
      const Demand more = demand_on(graph[input].format, graph[*id], demands_[*id]);
      Demand& all = demands_[input];
      all = {std::max(all.width, more.width), std::max(all.height, more.height),
             std::max(all.halo_columns, more.halo_columns),
             std::max(all.halo_rows, more.halo_rows)};
    }
  }
}

int Pass::takers(NodeId id) const {
  std::ptrdiff_t count = group_.stores_node(id) ? 1 : 0;
  for (const NodeId other : group_.nodes) count += std::ranges::count(graph_[other].inputs, id);
  return static_cast<int>(count);
}

bool Pass::gives_any_row(NodeId id) const {
  if (group_.reads_node(id)) return true;
  return !keeps_rows(graph_[id]) && takers(id) == 1 &&
         std::ranges::all_of(graph_[id].inputs, [&](NodeId input) { return gives_any_row(input); });
}

std::optional<Index> Pass::drift(NodeId id) const {
  std::set<NodeId> on_branches{id};
  std::ptrdiff_t open = takers(id);
  Index rows = 1;
  for (const NodeId next : group_.nodes) {
    const Node& node = graph_[next];
    const auto met = std::ranges::count_if(
        node.inputs, [&](NodeId input) { return on_branches.contains(input); });
    if (met == 0) continue;
    if (met == open) break;
    if (node.is_gather()) return std::nullopt;
    if (!node.is_point()) rows += rows_in_use(node, graph_[node.inputs.front()].format);
    on_branches.insert(next);
    open += takers(next) - met + (node.is_image() ? 0 : 1);
  }
  return rows;
}

bool Pass::can_follow_inputs(NodeId id) const {
  const Node& node = graph_[id];
  const NodeId input = node.inputs.front();
  if (node.traits.needs_stored_input) return group_.reads_node(input);
  const auto* remap = node.as<Remap>();
  const bool reads_far =
      wraps(node) || (remap != nullptr && !reads_downward(*remap, graph_[input].format.height));
  return !reads_far || gives_any_row(input);
}

bool Pass::is_worth_fusing() const {
  if (group_.nodes.size() > kMostNodes) return false;
  for (const NodeId id : group_.stores) {
    const Format& stored = graph_[id].format;
    if (stored.width != format().width || stored.height != format().height) return false;
  }
  return std::ranges::all_of(group_.nodes, [&](NodeId id) {
    const Demand& demand = demands_.at(id);
    const bool repeats_much = keeps_rows(graph_[id]) &&
                              std::max(demand.halo_columns, demand.halo_rows) >= kMostSharedHalo;
    return can_follow_inputs(id) && !repeats_much && (takers(id) < 2 || drift(id));
  });
}

bool Pass::runs_as_one_row() const {
  const auto is_plain_point = [&](NodeId id) {
    return graph_[id].is_point() && !graph_[id].traits.uses_position;
  };
  // Sums of doubles would show whether the frame is packed.
  const auto is_plain_sum = [&](NodeId id) {
    const auto* reduce = graph_[id].as<Reduce>();
    return reduce != nullptr && reach(*reduce).width() == 1 &&
           reduce->columns * reduce->rows == 1 && !has_real_sums(*reduce, graph_[id].format.type) &&
           orientation_ == Orientation::upright;
  };
  const auto is_planar = [&](NodeId id) { return graph_[id].format.planar; };
  return std::ranges::all_of(group_.nodes,
                             [&](NodeId id) { return is_plain_point(id) || is_plain_sum(id); }) &&
         std::ranges::none_of(group_.stores, is_planar) &&
         format().width * format().height <= kMaxSide;
}

}  // namespace pixfuse::cpu
