// What a pipeline holds: its steps, and what it has prepared for the formats that it met last.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "cuda/cuda.hpp"
#include "engine/dispatch.hpp"
#include "engine/open_numbers.hpp"
#include "engine/recent.hpp"
#include "engine/variables.hpp"
#include "pixfuse/pipeline.hpp"
#include "steps/chain.hpp"

namespace pixfuse {

/// The device that a call on such memory must use. It is `auto` if the engine may choose.
Device named_device(Device memory, const Options& options);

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
  [[nodiscard]] static GraphKey key_for(const Format& input, steps::Bindings bindings,
                                        const Options& options, bool store_measured);
  /// For a GPU, numbers that lie there or differ by frame are left open if they can be. Otherwise
  /// it waits for them, and takes the first frame's.
  [[nodiscard]] Graph lower(const Format& input, const Options& options, bool store_measured) const;
  [[nodiscard]] Graph lower(const GraphKey& key) const;

  /// If their device is `auto`, it becomes the GPU that holds any of their numbers.
  [[nodiscard]] Options on_gpu_of_numbers(Options options) const;
  [[nodiscard]] OpenNumbers open_numbers(const Options& options) const {
    return {variable_names, options.variables, open_names};
  }
  /// For a key with the bindings of `OpenNumbers`. Null if a step refuses it.
  [[nodiscard]] std::shared_ptr<const Graph> open_graph(const GraphKey& key) const;
  [[nodiscard]] std::shared_ptr<const Runner> open_runner(const GraphKey& key, const Graph& graph,
                                                          Device gpu) const;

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
  std::set<std::string> open_names;         ///< Those that any plan can leave open.
  std::set<std::string> open_names_of_fit;  ///< Those that a plan for any size can.
  mutable Forgone forgone = 0;
  /// For calls on one view on a GPU: the size of the last, a hash of its numbers, and how many
  /// changes of those have got a plan.
  mutable std::atomic<std::int64_t> last_size = 0;
  mutable std::atomic<std::size_t> last_numbers = 0;
  mutable std::atomic<int> changes = 0;
  mutable Recent<DispatchKey, std::shared_ptr<Dispatch>, 16> dispatches;
  /// For mixed batches on a GPU. They hold no device memory, so many can be kept.
  mutable Recent<std::pair<GraphKey, bool>, std::shared_ptr<const cuda::Program>, 512> programs;
  /// By a format of 1x1. A graph is null if the pipeline has none for any size.
  mutable Recent<GraphKey, std::shared_ptr<const Graph>, 16> any_size_graphs;
  mutable Recent<std::pair<GraphKey, Device>, std::shared_ptr<const Runner>, 16> any_size_runners;
  mutable Recent<GraphKey, std::shared_ptr<const cuda::Program>, 16> any_size_programs;
  mutable Recent<GraphKey, std::shared_ptr<const Graph>, 512> open_graphs;
  mutable Recent<std::pair<GraphKey, Device>, std::shared_ptr<const Runner>, 16> open_runners;
};

}  // namespace pixfuse
