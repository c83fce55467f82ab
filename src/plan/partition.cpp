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
    for (NodeId id = 0; id < count(); ++id) {
      if (!is_unstored_result(id)) continue;
      graph_[id].inputs.empty() ? add(group_for(id)) : finish(id);
    }
    return std::move(groups_);
  }

 private:
  [[nodiscard]] NodeId count() const { return static_cast<NodeId>(users_.size()); }

  [[nodiscard]] bool is_result(NodeId id) const { return graph_.result_index(id).has_value(); }

  [[nodiscard]] bool is_unstored_result(NodeId id) const {
    return graph_[id].is_image() && is_result(id) && !stored_.contains(id);
  }

  [[nodiscard]] bool is_needed(NodeId id) const { return !users_[id].empty() || is_result(id); }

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
      for (const NodeId member : group_for(id).nodes) {
        if (is_worth_storing(member, id)) finish(member);
      }
      Group group = group_for(id);
      if (!fuses(group)) {
        for (const NodeId input : graph_[id].inputs) finish(input);
        group = group_for(id);
      }
      add(std::move(group));
    }
    in_memory_.insert(id);
  }

  void add(Group group) {
    stored_.insert(group.stores.begin(), group.stores.end());
    in_memory_.insert(group.stores.begin(), group.stores.end());
    groups_.push_back(std::move(group));
  }

  /// A reduction that passes through a result stores it on the way, if it can.
  bool store_result_too(NodeId id) {
    if (graph_[id].as<Reduce>() == nullptr) return false;
    Group group = group_for(id);
    NodeId result = id;
    while (result >= 0 && !(is_unstored_result(result) &&
                            (group.reads_node(result) || group.computes_node(result))))
      --result;
    if (result < 0) return false;
    const auto must_be_stored_first = [&](NodeId member) {
      return graph_.has_several_outputs() && member != result && is_worth_storing(member, id);
    };
    group.stores = {result};
    if (std::ranges::any_of(group.nodes, must_be_stored_first) || !can_fuse_(group)) return false;
    add(std::move(group));
    return true;
  }

  /// A window whose result is needed elsewhere too is not worth computing twice.
  [[nodiscard]] bool is_worth_storing(NodeId member, NodeId root) const {
    return member != root && is_used_outside(member, root) && is_costly(member);
  }

  [[nodiscard]] bool is_used_outside(NodeId member, NodeId root) const {
    const std::vector<NodeId> members = group_for(root).nodes;
    return is_result(member) || std::ranges::any_of(users_[member], [&](NodeId user) {
             return !std::ranges::binary_search(members, user);
           });
  }

  [[nodiscard]] bool is_costly(NodeId id) const {
    return std::ranges::any_of(group_for(id).nodes, [&](NodeId each) {
      return !graph_[each].is_point() || graph_[each].traits.cost > Traits::kCheapPoint;
    });
  }

  /// The node, and all that leads to it from memory.
  [[nodiscard]] Group group_for(NodeId root) const {
    Group group;
    if (graph_[root].is_image()) group.stores = {root};
    if (graph_[root].as<Reduce>() != nullptr) group.reduces = {root};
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
  std::set<NodeId> stored_;  ///< An input is in memory from the start, but not where a result goes.
  std::vector<Group> groups_;
};

}  // namespace

bool Group::reads_node(NodeId id) const { return std::ranges::binary_search(reads, id); }

bool Group::computes_node(NodeId id) const { return std::ranges::binary_search(nodes, id); }

bool Group::stores_node(NodeId id) const { return std::ranges::binary_search(stores, id); }

std::vector<NodeId> Group::ends() const {
  std::vector<NodeId> all = stores;
  all.insert(all.end(), reduces.begin(), reduces.end());
  return all;
}

std::vector<Group> partition(const Graph& graph, const CanFuse& can_fuse) {
  return Partitioner(graph, can_fuse).run();
}

std::vector<std::string> describe(const Graph& graph, const Group& group) {
  std::vector<std::string> lines;
  for (const NodeId id : group.reads) {
    if (graph[id].is_image()) lines.push_back(concat("read ", to_string(graph[id].format)));
  }
  for (const NodeId id : group.nodes) lines.push_back(pixfuse::describe(graph[id].primitive));
  for (const NodeId id : group.stores) {
    const std::optional<int> index = graph.result_index(id);
    const std::string name = index ? graph.results()[*index].name : "";
    lines.push_back(
        concat("store ", to_string(graph[id].format), name.empty() ? "" : " as ", name));
  }
  return lines;
}

}  // namespace pixfuse::plan
