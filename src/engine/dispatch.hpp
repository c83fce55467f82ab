// Runs each call on the device that the caller named, or else on the one that has proved faster.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "engine/fallback.hpp"
#include "engine/runner.hpp"

namespace pixfuse {

/// The seconds that a GPU would have saved so far, had it been ready.
using Forgone = std::atomic<double>;

/// A GPU takes long to start, and nobody knows how many calls will follow. So host images stay on
/// the CPU until the time forgone, this call's included, would have paid for the start. From then
/// on both devices are timed as they are used, and the faster gets the next call.
class Dispatch {
 public:
  /// For calls of `frames` frames. `by_pipeline` is shared by the formats that share kernels, and
  /// outlives this.
  Dispatch(Graph graph, std::int64_t frames, const Options& options, Forgone& by_pipeline);

  /// On the device that was named, or else the CPU.
  [[nodiscard]] const Runner& runner() const { return first_; }
  void run(Call call, const Options& options);

 private:
  /// Null if this call should stay on the CPU.
  const Runner* worthwhile_gpu();
  /// False if the GPU is full or has failed, which ends its use.
  bool try_on(const Runner& gpu, const Call& call, const Options& options);

  Runner first_;
  std::int64_t frames_;
  int threads_;
  std::int64_t max_memory_;
  std::atomic<bool> may_use_gpu_;
  std::atomic<double> cpu_seconds_ = 0;
  std::atomic<double> gpu_seconds_ = 0;
  Forgone by_format_ = 0;
  Forgone& by_pipeline_;

  std::mutex starting_;
  std::optional<Runner> gpu_;
  std::atomic<bool> gpu_is_ready_ = false;
};

}  // namespace pixfuse
