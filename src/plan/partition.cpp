#include "plan/partition.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "core/fail.hpp"

namespace pixfuse::plan {
namespace {

/// Takes the nodes in order. Each joins the nodes that lead to it if the back end agrees, and
/// otherwise has its inputs stored.
class Partitioner {
 public:
  Partitioner(const Graph& graph, const CanFuse& can_fuse)
      : graph_(graph), can_fuse_(can_fuse), users_(graph.nodes().size()) {
    for (NodeId id = count() - 1; id >= 0; --id) {
      if (!is_needed(id)) continue;
      for (const NodeId input : graph[id].inputs) users_[input].push_back(id);
    }
  }

  std::vector<Group> run() && {
    for (NodeId id = 0; id < count(); ++id) {
      if (is_needed(id)) place(id);
    }
    if (graph_.stores() && !result_is_stored_) groups_.push_back(group_for(graph_.result()));
    return std::move(groups_);
  }

 private:
  [[nodiscard]] NodeId count() const { return static_cast<NodeId>(users_.size()); }

  [[nodiscard]] bool is_result(NodeId id) const { return graph_.stores() && id == graph_.result(); }

  [[nodiscard]] bool is_needed(NodeId id) const {
    return !users_[id].empty() || is_result(id) || id == graph_.measurement();
  }

  void place(NodeId id) {
    const Node& node = graph_[id];
    if (node.inputs.empty()) {
      in_memory_.insert(id);
      return;
    }
    if (!fuses(group_for(id))) {
      for (const NodeId input : node.inputs) finish(input);
    }
    if (!node.is_image()) finish(id);
  }

  [[nodiscard]] bool fuses(const Group& group) const {
    return group.nodes.size() < 2 || can_fuse_(group);
  }

  /// Ends a pass at this node.
  void finish(NodeId id) {
    if (in_memory_.contains(id)) return;
    if (!store_result_too(id)) {
      // A window whose result is needed elsewhere too is not worth computing twice.
      for (const NodeId member : group_for(id).nodes) {
        if (member != id && is_used_outside(member, id) && is_costly(member)) finish(member);
      }
      Group group = group_for(id);
      if (!fuses(group)) {
        for (const NodeId input : graph_[id].inputs) finish(input);
        group = group_for(id);
      }
      groups_.push_back(std::move(group));
      result_is_stored_ = result_is_stored_ || is_result(id);
    }
    in_memory_.insert(id);
  }

  /// A reduction that passes through the result stores it on the way, if it can.
  bool store_result_too(NodeId id) {
    if (graph_[id].as<Reduce>() == nullptr || !graph_.stores() || result_is_stored_) return false;
    const NodeId result = graph_.result();
    Group group = group_for(id);
    group.stores = result;
    const bool passes_through =
        group.reads_node(result) || std::ranges::count(group.nodes, result) > 0;
    if (!passes_through || !can_fuse_(group)) return false;
    groups_.push_back(std::move(group));
    in_memory_.insert(result);
    return result_is_stored_ = true;
  }

  [[nodiscard]] bool is_used_outside(NodeId member, NodeId root) const {
    const std::vector<NodeId> members = group_for(root).nodes;
    return is_result(member) || std::ranges::any_of(users_[member], [&](NodeId user) {
             return !std::ranges::binary_search(members, user);
           });
  }

  [[nodiscard]] bool is_costly(NodeId id) const {
    return std::ranges::any_of(group_for(id).nodes,
                               [&](NodeId each) { return !is_point(graph_[each].primitive); });
  }

  /// The node, and all that leads to it from memory.
  [[nodiscard]] Group group_for(NodeId root) const {
    Group group;
    if (graph_[root].is_image()) group.stores = root;
    if (graph_[root].as<Reduce>() != nullptr) group.reduces = root;
    std::set<NodeId> open{root};
    while (!open.empty()) {
      const NodeId id = open.extract(std::prev(open.end())).value();
      if (in_memory_.contains(id)) {
        group.reads.push_back(id);
      } else {
        group.nodes.push_back(id);
        open.insert(graph_[id].inputs.begin(), graph_[id].inputs.end());
      }
    }
    std::ranges::reverse(group.reads);
    std::ranges::reverse(group.nodes);
    return group;
  }

  const Graph& graph_;
  const CanFuse& can_fuse_;
  std::vector<std::vector<NodeId>> users_;
  std::set<NodeId> in_memory_;
  bool result_is_stored_ = false;
  std::vector<Group> groups_;
};

}  // namespace

bool Group::reads_node(NodeId id) const { return std::ranges::binary_search(reads, id); }

std::vector<Group> partition(const Graph& graph, const CanFuse& can_fuse) {
  return Partitioner(graph, can_fuse).run();
}

std::vector<Group> share_reads(const Graph& graph, std::vector<Group> groups,
                               const CanFuse& can_fuse) {
  const auto size_reduced = [&](const Group& group) {
    const Format& format = graph[graph[*group.reduces].inputs[0]].format;
    return std::pair{format.width, format.height};
  };
  for (auto second = groups.begin(); second != groups.end(); ++second) {
    if (second == groups.begin()) continue;
    const Group& first = second[-1];
    if (!first.reduces || !second->reduces || second->stores || first.reads != second->reads ||
        size_reduced(first) != size_reduced(*second)) {
      continue;
    }
    Group both{first.reads, {}, first.stores, second->reduces};
    std::ranges::set_union(first.nodes, second->nodes, std::back_inserter(both.nodes));
    if (!can_fuse(both)) continue;
    second = groups.erase(second) - 1;
    *second = std::move(both);
  }
  return groups;
}

std::vector<std::string> describe(const Graph& graph, const Group& group) {
  std::vector<std::string> lines;
  for (const NodeId id : group.reads) {
    if (graph[id].is_image()) lines.push_back(concat("read ", to_string(graph[id].format)));
  }
  for (const NodeId id : group.nodes) lines.push_back(pixfuse::describe(graph[id].primitive));
  if (group.stores) lines.push_back(concat("store ", to_string(graph[*group.stores].format)));
  return lines;
}

}  // namespace pixfuse::plan
