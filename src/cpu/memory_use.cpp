#include "cpu/memory_use.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/memory_limit.hpp"

namespace pixfuse::cpu {
namespace {

/// For each thread, in a plan of several passes. Larger buffers come with so much work that making
/// them anew does not show.
constexpr double kMostKeptBytes = 32 << 20;

}  // namespace

MemoryUse::MemoryUse(const Plan& plan, const Tuning& tuning)
    : frame_bytes_(static_cast<double>(plan.scratch().bytes_per_frame())) {
  const Graph& graph = plan.graph();
  shared_bytes_ = static_cast<double>(graph.memory_bytes() +
                                      (plan.has_transposed_graph() ? graph.node_bytes() : 0));
  double all_chains = 0;
  double largest_chain = 0;
  for (const plan::Group& group : plan.groups()) {
    const std::optional<Pass> pass = plan.pass_for(group);
    if (!pass) continue;
    Strips strips(*pass, tuning);
    PassMemory memory = memory_of(*pass, strips);
    if (pass->runs_as_one_row()) {
      strips = Strips::as_one_row(*pass, tuning);
      memory.chain = std::max(memory.chain, memory_of(*pass, strips).chain);
    }
    passes_.push_back({std::move(strips), memory.chain});
    shared_bytes_ += memory.tables;
    all_chains += memory.chain;
    largest_chain = std::max(largest_chain, memory.chain);
  }
  check_max_memory(saturated_bytes(shared_bytes_ + frame_bytes_ + largest_chain),
                   tuning.max_memory);

  const double cores = tuning.thread_pool().threads();
  double room = static_cast<double>(tuning.max_memory) - shared_bytes_ - frame_bytes_;
  keeps_chains_ =
      passes_.size() == 1 || (all_chains <= kMostKeptBytes && cores * all_chains <= room);
  const double per_thread = keeps_chains_ ? all_chains : largest_chain;
  most_threads_ = static_cast<int>(std::clamp(room / per_thread, 1.0, cores));
  room -= most_threads_ * per_thread;
  // Several outputs may come back to the input, which should then still be in the cache.
  const bool rereads = graph.has_several_outputs() && passes_.size() > 1;
  const double cached =
      frame_bytes_ + static_cast<double>(rereads ? graph.input().frame_bytes() : 0);
  const double frames = std::min(static_cast<double>(tuning.between_passes_bytes) / (cached + 1),
                                 (room + frame_bytes_) / (frame_bytes_ + 1));
  frames_at_once_ = cached > 0 ? std::max<Index>(static_cast<Index>(frames), 1)
                               : std::numeric_limits<Index>::max();
}

int MemoryUse::threads(int asked) const {
  return asked > 0 ? std::min(asked, most_threads_) : most_threads_;
}

std::int64_t MemoryUse::bytes(Index frames, int asked_threads) const {
  double chains = 0;
  for (const PassUse& pass : passes_) {
    const double own =
        pass.chain_bytes * pass.strips.useful_threads(frames, threads(asked_threads));
    chains = keeps_chains_ ? chains + own : std::max(chains, own);
  }
  const double between = frame_bytes_ * static_cast<double>(std::min(frames, frames_at_once_));
  return saturated_bytes(shared_bytes_ + between + chains);
}

}  // namespace pixfuse::cpu
