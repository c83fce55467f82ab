#include "cpu/scratch.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace pixfuse::cpu {
namespace {

Index frame_bytes(const Node& node) {
  if (const auto* reduce = node.as<Reduce>())
    return total_count(*reduce, node.format) * Index{sizeof(scalar::Total)};
  if (const auto* summary = node.as<Summary>()) return summary->value_count * Index{sizeof(double)};
  return node.format.frame_bytes();
}

}  // namespace

Scratch::Scratch(const Graph& graph, const std::vector<plan::Group>& groups) {
  std::vector<std::size_t> last_read(graph.nodes().size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const NodeId id : groups[i].reads) last_read[id] = i;
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const NodeId id : groups[i].nodes) {
      const Node& node = graph[id];
      if (graph.result_index(id) || (node.is_image() && !groups[i].stores_node(id))) continue;

      auto slot =
          std::ranges::find_if(slots_, [&](const Slot& each) { return each.free_from <= i; });
      if (slot == slots_.end()) slot = slots_.emplace(slot);
      slot->bytes = std::max(slot->bytes, round_up(frame_bytes(node), kCacheLine));
      slot->free_from = std::max(last_read[id], i) + 1;
      tenants_.push_back({id, node.format.row_bytes(), frame_bytes(node),
                          static_cast<std::size_t>(slot - slots_.begin())});
    }
  }
  for (Slot& slot : slots_) {
    slot.offset = bytes_per_frame_;
    bytes_per_frame_ += slot.bytes;
  }
}

void Scratch::place(Byte* memory, Index frames, std::span<Place> places) const {
  for (const Tenant& tenant : tenants_) {
    places[tenant.node] = {memory + slots_[tenant.slot].offset * frames, tenant.pitch,
                           tenant.frame_bytes};
  }
}

}  // namespace pixfuse::cpu
