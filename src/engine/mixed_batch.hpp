// Batches whose inputs have different formats.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "engine/any_size_batch.hpp"

namespace pixfuse {

std::int64_t frame_count(std::span<const ConstView> views);

/// Every input is checked before any of them runs. Unless one plan serves all their sizes, each
/// format is lowered by itself. If values for each frame cannot be left open, the inputs are taken
/// apart into frames, and those share a graph only if their values agree too.
class Pipeline::State::MixedBatch {
 public:
  /// There is at least one input.
  MixedBatch(const State& state, std::span<const ConstView> inputs, const Options& options,
             bool store_measured = false);
  MixedBatch(const MixedBatch&) = delete;
  MixedBatch& operator=(const MixedBatch&) = delete;
  ~MixedBatch() = default;

  [[nodiscard]] Device memory() const { return inputs_.front().device(); }
  [[nodiscard]] const Graph& graph(std::size_t input) const {
    return *graphs_[varies_ ? first_frames_[input] : input];
  }

  /// `Call::outputs` for each input.
  using Outputs = std::vector<std::vector<View>>;

  /// For memory that the caller has given.
  void check_apart(const Outputs& outputs) const;
  void run(Outputs outputs) const;

 private:
  using FormatKey = std::tuple<std::int64_t, std::int64_t, int, Type, ChannelOrder, bool, bool,
                               Meaning, steps::Numbers>;

  void take_apart();
  [[nodiscard]] Options options_of(std::size_t input, const Options& all) const;
  [[nodiscard]] Outputs by_frame(const Outputs& outputs) const;
  bool plan_for_any_size();
  bool lower_open();
  void lower_each();
  const Graph& lowered(const Format& format);
  void set_memory_aside();
  /// With the outputs of neighbours joined, where they lie end to end.
  [[nodiscard]] std::vector<AnySizeBatch::Outputs> in_stacks(Outputs outputs) const;
  void run_on_host(const std::vector<Call>& calls, const Options& options) const;
  void run_on_gpu(const std::vector<Call>& calls, Stream stream) const;

  const State& state_;
  std::span<const ConstView> inputs_;
  Options options_;
  bool may_leave_gpu_ = false;
  bool varies_ = false;
  std::vector<ConstView> frames_;          ///< If it varies, `inputs_` are these.
  std::vector<std::size_t> first_frames_;  ///< Of each of the caller's inputs.
  Variables variables_;  ///< The caller's. If it varies, `options_` has the first frame's.
  std::optional<Batch> batch_;
  std::optional<AnySizeBatch> any_size_;
  OpenNumbers numbers_;
  std::vector<std::shared_ptr<const Graph>> open_graphs_;  ///< For each input, or none.
  std::map<FormatKey, Graph> by_format_;
  std::int64_t graph_bytes_ = 0;
  std::vector<const Graph*> graphs_;
};

}  // namespace pixfuse
