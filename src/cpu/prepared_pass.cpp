#include "cpu/prepared_pass.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::cpu {
namespace {

StagePtr stage_for(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  if (is_point(operation.primitive)) return point_stage(std::move(input), operation, kernels);
  if (const auto* linear = std::get_if<Linear>(&operation.primitive)) {
    const bool dense = std::holds_alternative<Dense>(linear->weights);
    return (dense ? dense_stage : separable_stage)(std::move(input), operation, kernels);
  }
  return rank_stage(std::move(input), operation, kernels);
}

}  // namespace

PreparedPass::PreparedPass(plan::Pass pass, const Tuning& tuning)
    : pass_(std::move(pass)),
      tuning_(tuning),
      strips_(pass_, tuning),
      source_(pass_, strips_.columns()),
      idle_chains_(pool().threads()) {
  return_chain(build_chain());
}

PreparedPass::~PreparedPass() {
  for (const std::atomic<Sink*>& slot : idle_chains_) delete slot.load();
}

void PreparedPass::run(const Job& job) const {
  const Index frames = job.input.frames();
  if (pass_.reduces()) std::fill_n(job.values, frames, 0.0);

  const int threads = strips_.useful_threads(frames, pool().threads(job.threads));
  const Index columns = std::ssize(strips_.columns());
  const Index bands = strips_.bands(frames, threads);
  const Index strips = frames * bands * columns;

  // A thread keeps one chain for all its strips, so that the buffers stay in its own cache.
  std::atomic<Index> next = 0;
  pool().run(std::min<Index>(threads, strips), threads, [&](Index /*seat*/) {
    if (next >= strips) return;
    std::unique_ptr<Sink> chain = borrow_chain();
    for (Index strip = next++; strip < strips; strip = next++) {
      const Index column = strip % columns;
      const Region region{strips_.columns()[column], strips_.band(strip / columns % bands, bands)};
      chain->run(job, strip / columns / bands, column, region);
    }
    return_chain(std::move(chain));
  });
}

ThreadPool& PreparedPass::pool() const {
  return tuning_.pool != nullptr ? *tuning_.pool : ThreadPool::shared();
}

std::unique_ptr<Sink> PreparedPass::build_chain() const {
  const Kernels& kernels = *tuning_.kernels;
  const auto& operations = pass_.operations;
  const int points = pass_.leading_points();
  const int stages = static_cast<int>(operations.size()) - (pass_.reduces() ? 1 : 0);

  StagePtr chain = gather_stage(source_, kernels);
  for (int i = 0; i < points; ++i) chain = stage_for(std::move(chain), operations[i], kernels);
  if (pass_.addressing.map_count() > 0) {
    const Format& format = points > 0 ? operations[points - 1].output : pass_.input;
    chain = fill_stage(std::move(chain), source_, format.channels);
  }
  for (int i = points; i < stages; ++i) chain = stage_for(std::move(chain), operations[i], kernels);
  return pass_.reduces() ? reduce_sink(std::move(chain), operations.back(), kernels)
                         : store_sink(std::move(chain));
}

std::unique_ptr<Sink> PreparedPass::borrow_chain() const {
  for (std::atomic<Sink*>& slot : idle_chains_) {
    if (slot == nullptr) continue;
    if (Sink* chain = slot.exchange(nullptr)) return std::unique_ptr<Sink>(chain);
  }
  return build_chain();
}

void PreparedPass::return_chain(std::unique_ptr<Sink> chain) const {
  // Each swap either fills an empty slot or carries on with the chain that was there.
  for (auto slot = idle_chains_.begin(); chain && slot != idle_chains_.end(); ++slot) {
    if (*slot == nullptr) chain.reset(slot->exchange(chain.release()));
  }
}

}  // namespace pixfuse::cpu
