// A call on one view, and the way that it takes.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/mixed_batch.hpp"

namespace pixfuse {

/// It usually has a plan for its format and numbers. On a GPU, one plan serves all numbers if they
/// lie there, differ by frame or keep changing, and all sizes if those keep changing. Any other
/// call with such numbers goes as a batch.
class Pipeline::State::SingleInput {
 public:
  /// The arguments outlive it.
  SingleInput(const State& state, const ConstView& input, const Options& options,
              bool store_measured);
  SingleInput(const SingleInput&) = delete;
  SingleInput& operator=(const SingleInput&) = delete;
  ~SingleInput() = default;

  [[nodiscard]] const Graph& graph() const;
  /// See `Call::outputs`.
  void run(std::vector<View> outputs) const;

 private:
  [[nodiscard]] bool would_plan_in_vain(bool has_new_size) const;
  bool plan_for_any_numbers();
  bool plan_for_any_size();

  const State& state_;
  const ConstView& input_;
  const Options& options_;
  bool store_measured_;
  std::shared_ptr<Dispatch> dispatch_;
  OpenNumbers numbers_;
  std::shared_ptr<const Runner> for_any_numbers_;
  std::optional<Batch> alone_;
  std::optional<AnySizeBatch> for_any_size_;
  std::unique_ptr<const MixedBatch> batch_;
};

}  // namespace pixfuse
