// `--decode gpu`: JPEGs are decoded in batches, and their pixels stay on the device.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "jobs/context.hpp"

namespace pixfuse::jobs {

struct BatchTuning {
  Device device = Device::cuda(0);
  Decoding decoding = Decoding::gpu;
  std::size_t files = 35;  ///< In a batch: whole rounds for five hardware decoders, or seven.
  std::int64_t device_bytes = 5LL << 28;  ///< For a batch's images: 35 of 12 megapixels.
  int lanes = 3;                          ///< Batches on the device at once.
};

/// A worker takes a whole batch through: it reads the files, waits for a lane, decodes, computes
/// and fetches the results, gives the lane up, and writes. So while a few workers keep the device
/// busy, the others read and write.
class GpuBatches {
 public:
  GpuBatches(const JobContext& context, int workers, const BatchTuning& tuning);

  /// How many tasks a worker should take at once.
  [[nodiscard]] std::size_t batch_size() const;

  /// Does the tasks from `first` up to `end`, and tells the reporter. Returns those that it leaves
  /// to a `TaskRunner`: what is no JPEG, and what does not fit the memory.
  std::vector<std::size_t> run(std::size_t first, std::size_t end);

 private:
  class Batch;

  /// With the operands on the device.
  const Options& device_options();

  const JobContext& context_;
  const int workers_;
  const BatchTuning tuning_;
  MemoryBudget lanes_;

  std::mutex mutex_;
  std::vector<Image> operands_;
  std::optional<Options> options_;
};

}  // namespace pixfuse::jobs
