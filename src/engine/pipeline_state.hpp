// What a pipeline holds: its steps, and what it has prepared for the formats that it met last.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "cuda/cuda.hpp"
#include "engine/dispatch.hpp"
#include "engine/recent.hpp"
#include "engine/variables.hpp"
#include "pixfuse/pipeline.hpp"
#include "steps/chain.hpp"

namespace pixfuse {

struct Pipeline::State {
  /// All that lowering depends on: the format and its meaning, the limits on pixels and memory,
  /// the variables and the meanings of those that are images, and whether a measurement stores its
  /// image.
  using GraphKey = std::tuple<Format, Meaning, std::int64_t, std::int64_t, steps::Bindings,
                              std::vector<Meaning>, bool>;
  /// With the device, the threads, and the frame count as far as that matters.
  using DispatchKey = std::tuple<GraphKey, Device, int, std::int64_t>;

  explicit State(steps::Chain steps);

  [[nodiscard]] GraphKey key_for(const Format& input, const Options& options,
                                 bool store_measured) const;
  [[nodiscard]] Graph lower(const Format& input, const Options& options, bool store_measured) const;
  [[nodiscard]] std::shared_ptr<Dispatch> dispatch_for(const ConstView& input,
                                                       const Options& options,
                                                       bool store_measured) const;

  [[nodiscard]] bool has_dispatch_for(const ConstView& input, const Options& options,
                                      bool store_measured) const;
  [[nodiscard]] DispatchKey dispatch_key(const ConstView& input, const Options& options,
                                         bool store_measured) const;

  /// Gives `Call::outputs` for a graph, and a view that has only the inputs' number and device.
  using StacksFor = std::function<std::vector<View>(const Graph&, const ConstView&)>;
  /// Each output has a frame for each of the batch's.
  void run_stacked(const Batch& inputs, const Options& options, bool store_measured,
                   const StacksFor& stacks_for) const;

  /// A batch of mixed formats, from lowering to running.
  class MixedBatch;
  /// The same, where one plan serves every size.
  class AnySizeBatch;
  /// A call on one view.
  class SingleInput;

  steps::Chain chain;
  std::vector<std::string> variable_names;
  mutable Forgone forgone = 0;
  /// For lone frames on a GPU: the size of the last, and how many new sizes have got a plan.
  mutable std::atomic<std::int64_t> last_size = 0;
  mutable std::atomic<int> changes_of_size = 0;
  mutable Recent<DispatchKey, std::shared_ptr<Dispatch>, 16> dispatches;
  /// For mixed batches on a GPU. They hold no device memory, so many can be kept.
  mutable Recent<std::pair<GraphKey, bool>, std::shared_ptr<const cuda::Program>, 512> programs;
  /// By a format of 1x1. A graph is null if the pipeline has none for any size.
  mutable Recent<GraphKey, std::shared_ptr<const Graph>, 16> any_size_graphs;
  mutable Recent<std::pair<GraphKey, Device>, std::shared_ptr<const Runner>, 16> any_size_runners;
};

}  // namespace pixfuse
