// JPEGs that a GPU decodes in batches, so that their pixels stay there.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "jobs/context.hpp"
#include "jobs/lane.hpp"

namespace pixfuse::jobs {

struct BatchTuning {
  Device device = Device::cuda(0);
  std::size_t files = 64;                  ///< That a worker takes at once.
  std::int64_t device_bytes = kLaneBytes;  ///< For a batch's images and results.
  int lanes = 6;                           ///< Batches on the device at once.
};

/// The GPU that decodes a job's JPEGs, if any does. For `auto`, one does if the CPU would take
/// longer to decode them than a GPU takes to start.
std::optional<Device> decoding_gpu(const JobContext& context);

/// A worker takes a whole batch through: it reads the files, waits for a lane, decodes, computes
/// and fetches the results, gives the lane up, and writes. So while a few workers keep the device
/// busy, the others read and write.
class GpuBatches {
 public:
  GpuBatches(const JobContext& context, int workers, const BatchTuning& tuning);

  /// How many tasks a worker should take at once, from this one on.
  [[nodiscard]] std::size_t batch_size(std::size_t first) const;

  /// Does the tasks from `first` up to `end`, and tells the reporter. Returns those that it leaves
  /// to a `TaskRunner`: what the GPU does not decode, and what does not fit the memory.
  std::vector<std::size_t> run(std::size_t first, std::size_t end);

 private:
  class Batch;

  /// With the operands on the device.
  const Options& device_options();
  /// Waits for a free lane, and runs the work in it.
  void in_lane(const std::function<void(Lane&)>& work);
  /// Whether `auto` chose the GPU.
  [[nodiscard]] bool is_by_choice() const;
  /// Whether the CPU goes on after this failure of the GPU, as it does then.
  bool gives_up_on(const Error& error, std::size_t index);

  const JobContext& context_;
  const int workers_;
  const BatchTuning tuning_;
  MemoryBudget free_lanes_;

  std::mutex mutex_;
  std::list<Lane> idle_lanes_;
  std::optional<ResidentOptions> options_;
  std::atomic<bool> has_given_up_ = false;  ///< On a GPU that `auto` chose, and that has failed.
};

}  // namespace pixfuse::jobs
