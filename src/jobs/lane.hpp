// What it takes to have one batch on a GPU while others are there too: a stream, and memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cuda/driver/lender.hpp"
#include "io/read_batch.hpp"
#include "pixfuse/options.hpp"

namespace pixfuse::jobs {

/// The decoded images that are on a GPU at once, in each lane. They are enough to fill it.
inline constexpr std::int64_t kLaneBytes = 256 << 20;

/// Places images one after the other, in memory that it keeps. Freeing a GPU's memory would wait
/// for all other work there.
class Arena {
 public:
  explicit Arena(Device device) : device_(device) {}

  View place(const Format& format, std::int64_t frames = 1);
  /// Its images are no longer in use.
  void clear() { block_ = used_ = 0; }

 private:
  Device device_;
  std::vector<Image> blocks_;
  std::int64_t capacity_ = 0;
  std::int64_t block_ = 0;
  std::int64_t used_ = 0;  ///< Of that block.
};

class Lane {
 public:
  /// The CPU can stand in for a GPU.
  explicit Lane(Device device);

  [[nodiscard]] Stream stream() const { return stream_ ? **stream_ : nullptr; }
  /// For the results of its batch.
  [[nodiscard]] Arena& results() { return results_; }

  /// Reads the next page of each reader, which has been peeked at. The pixels last until the next
  /// call. `max_memory` is of the host's.
  std::vector<io::PageRead> read(std::span<Reader* const> readers, const ParallelFor& parallel,
                                 std::int64_t max_memory, io::Others left_to);

  /// Waits for the work on its stream.
  void finish() const;

 private:
  Device device_;
  std::optional<cuda::Lender<Stream>::Loan> stream_;
  Arena inputs_;
  Arena results_;
};

/// Options whose image variables have been copied to a device, once for all batches.
class ResidentOptions {
 public:
  ResidentOptions(Options options, Device device);

  [[nodiscard]] const Options& get() const { return options_; }

 private:
  Options options_;
  std::vector<Image> operands_;
};

}  // namespace pixfuse::jobs
