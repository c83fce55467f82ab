// Runs a batch on plans that serve frames of any size, so that the host does next to nothing for
// each frame.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/batch_state.hpp"
#include "engine/pipeline_state.hpp"

namespace pixfuse {

class Pipeline::State::AnySizeBatch {
 public:
  /// Nothing unless the pipeline brings each kind of frame in the batch to one size. The batch and
  /// the options outlive it.
  static std::optional<AnySizeBatch> of(const State& state, const Batch& batch,
                                        const Options& options, bool store_measured);

  /// For that frame or box. Its results are right for any frame that no step refuses.
  [[nodiscard]] const Graph& graph(std::int64_t frame) const;

  /// Those that all frames share. Empty if they differ in more than their meaning.
  [[nodiscard]] std::vector<ResultFormat> common_formats() const;

  /// Whether `run` can be used: the frames lie on the GPU that is to run them, no step refuses one,
  /// and none shrinks so much that a plan of its own would be faster.
  [[nodiscard]] bool can_run() const;

  /// Whether it can, and no other way is quicker.
  [[nodiscard]] bool should_run() const {
    return !has_few_large_sizes(batch_->frames) && can_run();
  }

  /// Does now what `run` would do first.
  void compile() const;

  /// The views that take the results of some neighbouring frames: see `Call::outputs`.
  struct Outputs {
    std::int64_t first;
    std::vector<View> views;
  };

  /// Checks all before it runs any.
  void run(std::span<const Outputs> outputs) const;

 private:
  struct Part {
    Batch::State::Group frames;
    GraphKey key;
    std::shared_ptr<const Graph> graph;
  };

  AnySizeBatch(const State& state, const Batch& batch, const Options& options)
      : state_(&state), batch_(&batch.state()), device_(batch.device()), options_(&options) {}

  [[nodiscard]] const Part& part_of(std::int64_t frame) const;
  [[nodiscard]] std::shared_ptr<const Runner> runner_for(const Part& part) const;

  const State* state_;
  const Batch::State* batch_;
  Device device_;
  const Options* options_;
  std::vector<Part> parts_;
};

}  // namespace pixfuse
