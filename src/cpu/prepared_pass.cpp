#include "cpu/prepared_pass.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::cpu {

PreparedPass::PreparedPass(Pass pass, const Tuning& tuning, bool keeps_chains)
    : pass_(std::move(pass)),
      tuning_(tuning),
      strips_(pass_, tuning),
      idle_chains_(keeps_chains ? tuning.thread_pool().threads() : 0) {
  if (pass_.runs_as_one_row()) one_row_ = Strips::as_one_row(pass_, tuning);
  for (const NodeId id : pass_.group().nodes) tables_[id];
  return_chain(borrow_chain());
}

PreparedPass::~PreparedPass() {
  for (const std::atomic<Chain*>& slot : idle_chains_) delete slot.load();
}

void PreparedPass::run(std::span<const Place> places, Index frames, int threads) const {
  const Strips& strips = strips_for(places);
  ThreadPool& pool = tuning_.thread_pool();
  threads = strips.useful_threads(frames, pool.threads(threads));
  const Index columns = std::ssize(strips.columns());
  const Index bands = strips.bands(frames, threads);
  const Index count = frames * bands * columns;

  // A thread keeps one chain for all its strips, so that the buffers stay in its own cache.
  std::atomic<Index> next = 0;
  pool.run(std::min<Index>(threads, count), threads, [&](Index /*seat*/) {
    if (next >= count) return;
    std::unique_ptr<Chain> chain = borrow_chain();
    for (Index strip = next++; strip < count; strip = next++) {
      chain->run({places, strip / columns / bands},
                 {strips.columns()[strip % columns], strips.band(strip / columns % bands, bands)});
    }
    chain->finish();
    return_chain(std::move(chain));
  });
}

const Strips& PreparedPass::strips_for(std::span<const Place> places) const {
  if (!one_row_) return strips_;
  const Graph& graph = pass_.graph();
  const auto is_packed = [&](NodeId id, NodeId place) {
    return !graph[id].is_image() || places[place].pitch == graph[id].format.row_bytes();
  };
  const bool all_packed =
      std::ranges::all_of(pass_.group().stores,
                          [&](NodeId id) { return is_packed(id, place_to_store(graph, id)); }) &&
      std::ranges::all_of(pass_.group().reads, [&](NodeId id) { return is_packed(id, id); });
  return all_packed ? *one_row_ : strips_;
}

std::unique_ptr<Chain> PreparedPass::borrow_chain() const {
  for (std::atomic<Chain*>& slot : idle_chains_) {
    if (slot == nullptr) continue;
    if (Chain* chain = slot.exchange(nullptr)) return std::unique_ptr<Chain>(chain);
  }
  return std::make_unique<Chain>(pass_, *tuning_.kernels, tables_);
}

void PreparedPass::return_chain(std::unique_ptr<Chain> chain) const {
  // Each swap either fills an empty slot or carries on with the chain that was there.
  for (auto slot = idle_chains_.begin(); chain && slot != idle_chains_.end(); ++slot) {
    if (*slot == nullptr) chain.reset(slot->exchange(chain.release()));
  }
}

}  // namespace pixfuse::cpu
