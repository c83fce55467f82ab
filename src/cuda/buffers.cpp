#include "cuda/buffers.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/kernels/arguments.hpp"

namespace pixfuse::cuda {

using Role = Buffer::Role;

Buffers::Buffers(const Graph& graph) : graph_(graph) {}

BufferId Buffers::of(NodeId id) {
  const auto found = known_.find(id);
  return found != known_.end() ? found->second : known_[id] = make_for(id);
}

BufferId Buffers::to_store(NodeId id) {
  return graph_[id].inputs.empty() ? add({Role::output, graph_.result_index(id).value()}) : of(id);
}

BufferId Buffers::temporary(std::int64_t row_bytes, std::int64_t rows, bool zeroed) {
  const std::int64_t pitch = round_up(row_bytes, device::kChunkBytes);
  return add(
      {.role = zeroed ? Role::zeroed : Role::scratch, .pitch = pitch, .bytes = pitch * rows});
}

BufferId Buffers::add(const Buffer& buffer) {
  buffers_.push_back(buffer);
  return static_cast<BufferId>(buffers_.size()) - 1;
}

BufferId Buffers::make_for(NodeId id) {
  const Node& node = graph_[id];
  if (const auto* input = node.as<Input>()) {
    return add({input->operand < 0 ? Role::input : Role::operand, input->operand});
  }
  if (const std::optional<int> index = graph_.result_index(id)) return add({Role::output, *index});
  if (const auto* reduce = node.as<Reduce>()) {
    return temporary(total_count(*reduce, node.format) * std::int64_t{sizeof(scalar::Total)}, 1,
                     true);
  }
  if (const auto* summary = node.as<Summary>())
    return temporary(summary->value_count * std::int64_t{sizeof(double)}, 1);
  return temporary(node.format.row_bytes(), node.format.rows());
}

std::vector<std::int64_t> place(const std::vector<Lease>& leases) {
  // The largest choose first, so that small ones do not break the gaps up.
  std::vector<std::size_t> order(leases.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return leases[i].bytes; });

  std::vector<std::int64_t> offsets(leases.size() + 1);
  for (auto next = order.begin(); next != order.end(); ++next) {
    const Lease& lease = leases[*next];
    std::int64_t& offset = offsets[*next];
    const auto collides = [&](std::size_t other) {
      return leases[other].first <= lease.last && lease.first <= leases[other].last &&
             offsets[other] < offset + lease.bytes && offset < offsets[other] + leases[other].bytes;
    };
    for (auto other = next; (other = std::find_if(order.begin(), next, collides)) != next;) {
      offset = offsets[*other] + leases[*other].bytes;
    }
    offsets.back() = std::max(offsets.back(), offset + lease.bytes);
  }
  return offsets;
}

}  // namespace pixfuse::cuda
