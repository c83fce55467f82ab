#include "cuda/assembly.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <map>
#include <utility>

#include "core/overloaded.hpp"
#include "cuda/stages/read.hpp"
#include "cuda/stages/stages.hpp"
#include "plan/patterns.hpp"

namespace pixfuse::cuda {
namespace {

/// Longer kernels take seconds to compile, and save little.
constexpr int kMostLinks = 16;
constexpr int kMostPoints = 24;
constexpr int kMostTapBytes = 1024;
/// The output and the totals need a slot too.
constexpr int kMostReads = device::kSlots - 2;
static_assert(kMostReads >= PixelProgram::kMostImages);

/// What lies around the image in a tile.
struct Surround {
  Border border;
  Reach reach;

  [[nodiscard]] bool serves(const Border& wanted, const Reach& needed) const {
    return border.rule == wanted.rule &&
           std::memcmp(border.fill.data(), wanted.fill.data(), sizeof(Pixel)) == 0 &&  // NaN too
           reach.left >= needed.left && reach.top >= needed.top && reach.right >= needed.right &&
           reach.bottom >= needed.bottom;
  }
};

class Assembler {
 public:
  Assembler(const Material& material, const plan::Group& group)
      : material_(material), graph_(material.graph), group_(group) {}

  std::optional<Assembly> run() && {
    if (!has_slots() || !add_sources()) return std::nullopt;
    for (const NodeId id : group_.nodes) {
      if (!link_of_.contains(id) && !add(id)) return std::nullopt;
    }
    for (const NodeId id : group_.stores) {
      const bool is_planar = graph_[id].format.planar;
      if (is_planar && group_.computes_node(id)) continue;  // its stage has stored it
      if (is_planar && (group_.stores.size() > 1 || !group_.nodes.empty()))
        return std::nullopt;  // see `as_rows`
      add_store(id);
    }
    if (!is_small_enough() || !assign_domains()) return std::nullopt;
    return std::move(links_);
  }

 private:
  [[nodiscard]] bool has_slots() const {
    const std::size_t sinks = group_.stores.size() + group_.reduces.size();
    return std::ssize(group_.reads) <= kMostReads && group_.reads.size() + sinks <= device::kSlots;
  }

  /// Sources do not wait at a barrier, so they all come before the first.
  bool add_sources() {
    for (const NodeId id : group_.nodes) {
      if (link_of_.contains(id)) continue;
      if (is_source(graph_[id])) {
        if (!group_.reads_node(graph_[id].inputs[0])) return false;
        if (!add_resample_of_planes(id)) push(id, {stage_for(id)});
        continue;
      }
      for (const NodeId input : graph_[id].inputs) ++uses_[input];
    }
    for (const NodeId id : group_.stores) ++uses_[id];
    for (const NodeId id : group_.reads) {
      if (uses_[id] == 0 || !graph_[id].is_image()) continue;
      auto read = std::make_unique<ReadStage>(id, as_rows(graph_[id].format),
                                              material_.tuning.words_in_flight);
      reads_[static_cast<int>(links_.size())] = read.get();
      push(id, {.stage = std::move(read), .is_read = true});
    }
    return true;
  }

  /// The nodes of the group that take this one.
  [[nodiscard]] std::vector<NodeId> users_of(NodeId id) const {
    std::vector<NodeId> users;
    std::ranges::copy_if(group_.nodes, std::back_inserter(users), [&](NodeId each) {
      return std::ranges::count(graph_[each].inputs, id) > 0;
    });
    return users;
  }

  /// A resampling reads planes where they lie, if nothing else needs them interleaved.
  bool add_resample_of_planes(NodeId id) {
    if (graph_[id].as<Replane>() == nullptr || group_.stores_node(id)) return false;
    const std::vector<NodeId> users = users_of(id);
    const auto* resample = users.size() == 1 ? graph_[users[0]].as<Resample>() : nullptr;
    if (resample == nullptr) return false;
    const NodeId planes = graph_[id].inputs[0];
    auto stage = resample_stage(*resample, planes, graph_[planes].format, material_.tuning);
    if (!stage) return false;
    link_of_[id] = -1;
    push(users[0], {std::move(stage)});
    return true;
  }

  /// A read's chunk comes from 16 stored bytes, and one of mirrored pixels of 3, 6 or 12 bytes lies
  /// in more. A `Move` then beats its gathering, unless what follows would fold in too.
  [[nodiscard]] bool is_better_moved(NodeId id) const {
    const Node& node = graph_[id];
    const auto would_fold = [&](NodeId user) {
      return graph_[user].as<Mix>() != nullptr || graph_[user].as<Remap>() != nullptr;
    };
    return node.as<Remap>()->x.step < 0 && node.format.channels == 3 &&
           std::ranges::none_of(users_of(id), would_fold) && stage_for(id) != nullptr;
  }

  [[nodiscard]] bool is_source(const Node& node) const {
    return (node.is_gather() && node.as<Remap>() == nullptr) ||
           graph_[node.inputs[0]].format.planar;
  }

  bool add(NodeId id) {
    const Node& node = graph_[id];
    if (absorb(id)) return true;
    Link link;
    NodeId result = id;
    if (const auto gradient = plan::gradient_from(graph_, group_, id);
        gradient && (link.stage = magnitude_for(*gradient))) {
      link_of_[gradient->down] = -1;
      result = gradient->magnitude;
    } else if (const auto point = plan::comparison_with(graph_, group_, id);
               point && (link.stage = above_mean_for(id, *point))) {
      result = *point;
    } else if (!(link.stage = stage_for(id))) {
      return false;
    }
    for (const NodeId input : node.inputs) {
      if (graph_[input].is_image()) link.inputs.push_back(link_of_.at(input));
    }
    if (is_packed_point(graph_, id)) link.points = {id};
    link.is_sink = !node.is_image() || node.format.planar;
    link.input = graph_[node.inputs[0]].format;
    link.reach = node.traits.reach;
    link.padding = node.traits.padding;
    link.remap = node.as<Remap>();
    if (link.padding && !surround(link)) return false;
    if (node.format.planar && !group_.stores_node(id)) return false;
    push(result, std::move(link));
    return true;
  }

  /// One stage for both windows and their magnitude, if they are of bytes and have one border.
  [[nodiscard]] std::unique_ptr<Stage> magnitude_for(const plan::Gradient& gradient) const {
    const Linear& a = *graph_[gradient.across].as<Linear>();
    const Linear& b = *graph_[gradient.down].as<Linear>();
    const Format& result = graph_[gradient.magnitude].format;
    if (graph_[gradient.across].format.type != Type::u8 || result.type != Type::u8 ||
        !Surround{a.border, a.reach}.serves(b.border, b.reach) ||
        !Surround{b.border, b.reach}.serves(a.border, a.reach)) {
      return nullptr;
    }
    return magnitude_stage(a, b, result.channels);
  }

  /// The same for a window, and a point that compares its input with its result.
  [[nodiscard]] std::unique_ptr<Stage> above_mean_for(NodeId window, NodeId point) const {
    const Linear& linear = *graph_[window].as<Linear>();
    const std::optional<int> least =
        linear.weigh_alpha ? std::nullopt : least_difference(graph_, point);
    return least ? above_mean_stage(linear, graph_[window].format.channels, *least) : nullptr;
  }

  /// Makes a remap or a packed point part of the link before it, if nothing else needs that tile.
  bool absorb(NodeId id) {
    const Node& node = graph_[id];
    const NodeId input = node.inputs[0];
    if (uses_[input] > 1) return false;
    const int index = link_of_.at(input);
    ReadStage* read = reads_[index];
    if (const auto* remap = node.as<Remap>(); remap != nullptr && read != nullptr) {
      if (is_better_moved(id)) return false;
      read->fold(*remap);
      links_[index].folded.push_back(id);
    } else {
      const bool keeps_channels = node.format.channels == graph_[input].format.channels;
      if (!is_packed_point(graph_, id) || !links_[index].stage->takes_points() ||
          !(read != nullptr ? read->take_point(node) : keeps_channels)) {
        return false;
      }
      links_[index].points.push_back(id);
    }
    link_of_[id] = index;
    return true;
  }

  [[nodiscard]] std::unique_ptr<Stage> stage_for(NodeId id) const {
    return std::visit(Overloaded{[&](const auto& primitive) {
                                   return make_stage(primitive, {material_, id});
                                 },
                                 [](const OneOf<Input, Summary> auto&) -> std::unique_ptr<Stage> {
                                   fail(Category::internal,
                                        "an input or a summary was taken for a stage");
                                 }},
                      graph_[id].primitive);
  }

  /// A read gives its tile the first border that is asked for. Any other is patched in, from the
  /// tile itself, which does not hold the far side that `wrap` needs.
  bool surround(Link& link) {
    const int tile = link.inputs[0];
    const Border& border = *link.padding;
    const auto present = surrounds_.find(tile);
    if (present != surrounds_.end() && present->second.serves(border, link.reach)) return true;
    link.patches = present != surrounds_.end() || reads_[tile] == nullptr;
    if (!link.patches) reads_[tile]->pad(border, link.reach);
    surrounds_[tile] = {border, link.reach};
    return !link.patches || border.rule != BorderRule::wrap;
  }

  void add_store(NodeId id) {
    const int tile = link_of_.at(id);
    links_[tile].bypasses_tile =
        links_.size() == 1 && group_.stores.size() == 1 && reads_[tile] != nullptr;
    if (links_[tile].bypasses_tile) reads_[tile]->bypass_tile_to(id);
    links_.push_back(
        {.stage = store_stage(id, as_rows(graph_[id].format)), .inputs = {tile}, .is_sink = true});
  }

  void push(NodeId id, Link link) {
    link_of_[id] = static_cast<int>(links_.size());
    links_.push_back(std::move(link));
  }

  [[nodiscard]] bool is_small_enough() const {
    std::size_t points = 0;
    int tap_bytes = 0;
    for (const Link& link : links_) {
      points += link.points.size();
      tap_bytes += link.stage->argument_bytes();
    }
    return std::ssize(links_) <= kMostLinks && points <= kMostPoints && tap_bytes <= kMostTapBytes;
  }

  /// Fails if a tile is needed in two places at once.
  bool assign_domains() {
    int last_domain = 0;
    for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
      if (link->is_sink) link->domain = 0;
      const int wanted = link->remap != nullptr ? ++last_domain : link->domain;
      for (const int input : link->inputs) {
        int& domain = links_[input].domain;
        if (domain >= 0 && domain != wanted) return false;
        domain = wanted;
      }
    }
    return true;
  }

  const Material& material_;
  const Graph& graph_;
  const plan::Group& group_;
  Assembly links_;
  std::map<NodeId, int> link_of_;
  std::map<NodeId, int> uses_;  ///< Of each node's tile.
  std::map<int, ReadStage*> reads_;
  std::map<int, Surround> surrounds_;
};

}  // namespace

Format as_rows(const Format& format) {
  return format.planar ? Format{format.width, format.rows(), 1, format.type} : format;
}

std::optional<Assembly> assemble(const Material& material, const plan::Group& group) {
  return Assembler(material, group).run();
}

}  // namespace pixfuse::cuda
