// A call on one view, and the way that it takes.
#pragma once

#include <memory>
#include <vector>

#include "engine/mixed_batch.hpp"

namespace pixfuse {

/// It usually has a plan for its format and numbers. It goes as a batch if its frames have values
/// of their own, or if it is one of a stream of frames whose sizes keep changing.
class Pipeline::State::SingleInput {
 public:
  /// The arguments outlive it.
  SingleInput(const State& state, const ConstView& input, const Options& options,
              bool store_measured);

  [[nodiscard]] const Graph& graph() const {
    return batch_ ? batch_->graph(0) : dispatch_->runner().graph();
  }
  /// See `Call::outputs`.
  void run(std::vector<View> outputs) const;

 private:
  const ConstView& input_;
  const Options& options_;
  std::shared_ptr<Dispatch> dispatch_;
  std::unique_ptr<const MixedBatch> batch_;
};

}  // namespace pixfuse
