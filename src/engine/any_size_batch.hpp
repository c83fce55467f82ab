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
  /// Nothing unless the pipeline has a graph for any size, for each kind of frame in the batch. The
  /// batch and the options outlive it.
  static std::optional<AnySizeBatch> of(const State& state, const Batch& batch,
                                        const Options& options, bool store_measured);

  /// For that frame or box. Its results are right for any frame that no step refuses.
  [[nodiscard]] const Graph& graph(std::int64_t frame) const;

  /// Whether those frames share it.
  [[nodiscard]] bool has_one_graph(std::int64_t first, std::int64_t count) const {
    return &graph(first) == &graph(first + count - 1);
  }

  /// Those that all frames share, whatever their sizes. Empty if they differ in more than their
  /// meaning.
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
  /// The frames of one kind.
  struct Kind {
    Batch::State::Group frames;
    GraphKey key;
    std::shared_ptr<const Graph> graph;
  };

  /// Frames of one kind whose results have one size.
  struct Part {
    Batch::State::Group frames;
    std::size_t kind;
    std::shared_ptr<const Graph> graph;  ///< The kind's, with that size.
  };

  AnySizeBatch(const State& state, const Batch& batch, const Options& options)
      : state_(&state), batch_(&batch.state()), device_(batch.device()), options_(&options) {}

  /// These are false if some kind has no graph.
  bool lower_kinds(const steps::Bindings& bindings, bool store_measured);
  bool lower_open(bool store_measured);
  /// False if a step would refuse a frame whose result has a size of its own.
  bool divide_into_parts();
  [[nodiscard]] std::optional<scalar::Sides> result_size(const Fit& fit, std::int64_t frame) const;

  [[nodiscard]] const Part& part_of(std::int64_t frame) const;
  [[nodiscard]] std::shared_ptr<const Runner> runner_for(const Kind& kind) const;
  void run_together(std::span<const Kind* const> kinds, std::span<const Call> calls) const;

  const State* state_;
  const Batch::State* batch_;
  Device device_;
  const Options* options_;
  OpenNumbers numbers_;
  std::vector<Kind> kinds_;
  std::vector<Part> parts_;
};

}  // namespace pixfuse
