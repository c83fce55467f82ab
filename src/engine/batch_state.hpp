// What a `Batch` has found out about its frames.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/addresses.hpp"
#include "core/fork.hpp"
#include "cuda/gpu.hpp"
#include "cuda/kernels/arguments.hpp"
#include "pixfuse/batch.hpp"

namespace pixfuse {

/// Whether a few large sizes recur, as those of cameras do. On a GPU, a plan for each size is then
/// quicker than one for any.
bool has_few_large_sizes(std::span<const ConstView> inputs);

struct Batch::State {
  /// Neighbouring frames that differ only in size, and so can share a launch.
  struct Group {
    std::int64_t first;
    std::int64_t count;
  };

  /// `whole` holds the frames that these are regions of, if they are.
  explicit State(std::vector<ConstView> frames, std::shared_ptr<const State> whole = nullptr);
  /// With boxes on a GPU.
  State(std::shared_ptr<const State> whole, const Boxes& boxes);

  /// The frames that a kernel is told of: its own, or those that its boxes on the GPU are of.
  [[nodiscard]] const State& listed() const { return gpu_boxes ? *whole : *this; }
  [[nodiscard]] std::int64_t size() const {
    return gpu_boxes ? gpu_boxes->count : std::ssize(frames);
  }

  /// Throws unless its GPU can reach all its memory, and none of the views overlaps a frame.
  void check_for_gpu(std::span<const View> written, Stream stream) const;
  /// Gives `check()`, and remembers a true one for as long as that is the last plan asked about.
  template <class Check>
  bool suits(const std::shared_ptr<const void>& plan, Check check) const {
    std::unique_lock lock(mutex_);
    if (suited_.lock() == plan) return true;
    lock.unlock();
    if (!check()) return false;
    lock.lock();
    suited_ = plan;
    return true;
  }
  /// Where its results come from, for a kernel on that stream.
  [[nodiscard]] cuda::device::SourcesData sources(Stream stream) const;

  std::vector<ConstView> frames;  ///< Of one frame each. Empty with `gpu_boxes`.
  std::vector<Group> groups;
  bool has_whole_samples = true;  ///< Whether all addresses are multiples of a sample's size.
  std::shared_ptr<const State> whole;
  std::optional<Boxes> gpu_boxes;

 private:
  [[nodiscard]] std::shared_ptr<cuda::ConstantBuffer> records_on_gpu() const;

  Addresses extent_ = {};
  mutable std::atomic<bool> is_reachable_ = false;
  mutable ForkSafeMutex mutex_;
  mutable std::weak_ptr<const void> suited_;
  mutable std::shared_ptr<cuda::ConstantBuffer> records_;
};

}  // namespace pixfuse
