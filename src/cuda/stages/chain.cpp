#include "cuda/stages/chain.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::cuda {
namespace {

std::unique_ptr<Stage> stage_for(const plan::Operation& operation) {
  const int channels = operation.input.channels;
  if (const auto* linear = std::get_if<Linear>(&operation.primitive)) {
    auto stage = separable_stage(*linear, channels);
    return stage ? std::move(stage) : dense_stage(*linear, channels);
  }
  if (const auto* rank = std::get_if<Rank>(&operation.primitive)) {
    return rank_stage(*rank, channels, operation.input_is_mask);
  }
  return is_point(operation.primitive) ? repack_stage(channels) : reduce_stage();
}

bool needs_stage(const plan::Operation& operation) {
  return !is_point(operation.primitive) || operation.input.channels != operation.output.channels;
}

}  // namespace

std::optional<Chain> make_chain(std::span<const plan::Operation> operations, int stored_channels) {
  auto next = std::find_if(operations.begin(), operations.end(),
                           [](const plan::Operation& each) { return !is_point(each.primitive); });
  Chain chain{stored_channels, {operations.begin(), next}, stored_channels, {}};
  if (!chain.leading.empty()) chain.channels = chain.leading.back().output.channels;

  while (next != operations.end()) {
    const auto first = next;
    const Primitive& primitive = first->primitive;
    next = std::find_if(first + 1, operations.end(), needs_stage);
    auto stage = stage_for(*first);
    if (!stage) return std::nullopt;
    chain.links.push_back({std::move(stage),
                           {is_point(primitive) ? first : first + 1, next},
                           reach(primitive),
                           padding(primitive),
                           first->input.channels,
                           first->output.channels});
    chain.stores = !std::holds_alternative<Reduce>(primitive);
  }
  return chain;
}

}  // namespace pixfuse::cuda
