#include "plan/joins.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace pixfuse::plan {
namespace {

std::vector<NodeId> united(const std::vector<NodeId>& a, const std::vector<NodeId>& b) {
  std::vector<NodeId> both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

Group joined(const Group& a, const Group& b) {
  Group both{united(a.reads, b.reads), united(a.nodes, b.nodes), united(a.stores, b.stores),
             united(a.reduces, b.reduces)};
  std::erase_if(both.reads, [&](NodeId id) { return both.computes_node(id); });
  return both;
}

bool end_in_one_size(const Graph& graph, const Group& a, const Group& b) {
  const Format& first = graph[a.ends().back()].format;
  const Format& second = graph[b.ends().back()].format;
  return first.width == second.width && first.height == second.height;
}

/// Whether `later` reads an image that `earlier` reads or stores, and needs none of its totals.
bool could_share_a_read(const Graph& graph, const Group& earlier, const Group& later) {
  if (earlier.is_summary() || !end_in_one_size(graph, earlier, later)) return false;
  const auto is_shared = [&](NodeId id) {
    return graph[id].is_image() && (earlier.reads_node(id) || earlier.stores_node(id));
  };
  const auto is_total = [&](NodeId id) { return std::ranges::count(earlier.reduces, id) > 0; };
  return std::ranges::any_of(later.reads, is_shared) && std::ranges::none_of(later.reads, is_total);
}

bool depends_on(const Graph& graph, const Group& later, const Group& earlier) {
  return std::ranges::any_of(later.reads, [&](NodeId id) {
    return earlier.computes_node(id) && (!graph[id].is_image() || earlier.stores_node(id));
  });
}

/// Moves a group into the nearest earlier one that can take it, without passing one that it needs.
bool join_earlier(const Graph& graph, std::vector<Group>& groups, std::size_t index,
                  const CanFuse& can_fuse) {
  const Group& later = groups[index];
  for (std::size_t i = index; i-- > 0;) {
    Group& earlier = groups[i];
    if (could_share_a_read(graph, earlier, later)) {
      Group both = joined(earlier, later);
      std::erase_if(both.stores, [&](NodeId id) {
        const auto reads_it = [&](const Group& other) {
          return &other != &later && other.reads_node(id);
        };
        return !graph.result_index(id) && std::ranges::none_of(groups, reads_it);
      });
      if (can_fuse(both)) {
        earlier = std::move(both);
        groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(index));
        return true;
      }
    }
    if (depends_on(graph, later, earlier)) break;
  }
  return false;
}

}  // namespace

std::vector<Group> join_reductions(const Graph& graph, std::vector<Group> groups,
                                   const CanFuse& can_fuse) {
  for (auto second = groups.begin(); second != groups.end(); ++second) {
    if (second == groups.begin()) continue;
    const Group& first = second[-1];
    if (first.reduces.empty() || second->reduces.empty() || !second->stores.empty() ||
        first.reads != second->reads || !end_in_one_size(graph, first, *second)) {
      continue;
    }
    Group both = joined(first, *second);
    if (!can_fuse(both)) continue;
    second = groups.erase(second) - 1;
    *second = std::move(both);
  }
  return groups;
}

std::vector<Group> join_outputs(const Graph& graph, std::vector<Group> groups,
                                const CanFuse& can_fuse) {
  if (!graph.has_several_outputs()) return groups;
  for (std::size_t index = 1; index < groups.size();) {
    if (groups[index].is_summary() || !join_earlier(graph, groups, index, can_fuse)) ++index;
  }
  return groups;
}

}  // namespace pixfuse::plan
