// How a test steers the stand-in for the CUDA driver, and what it learns from it.
//
// What must hold from the start of a process comes from its environment:
//   STAND_IN_VERSION  of CUDA, as in 11080
//   STAND_IN_CURRENT  the GPU that is current while the library has entered no context
//   STAND_IN_CLOSED   a bit for each GPU that refuses a context, with the status STAND_IN_REFUSAL
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace pixfuse::test {

struct DriverControls {
  /// Counts down with each call that could fail. The one that finds 1 gives `failure`.
  int calls_until_failure = 0;
  int failure = 0;
  std::int64_t device_bytes = std::int64_t{4} << 30;  ///< Which its two GPUs share.
  std::int64_t largest_block = std::numeric_limits<std::int64_t>::max();

  std::int64_t used_bytes = 0;
  int scratch_blocks = 0;
  int launches = 0;
  int waits_for_all_streams = 0;
  int pending_operations = 0;
  int most_busy_streams = 0;
  std::int64_t pageable_bytes = 0;  ///< What the driver itself had to copy for lack of pinning.
};

}  // namespace pixfuse::test

// Tests in Python call the functions through ctypes.
extern "C" {

extern pixfuse::test::DriverControls stand_in_controls;

/// Sets `largest_block`.
void stand_in_refuse_blocks_over(std::int64_t bytes);
/// Makes the caller's memory that of a GPU, for good.
void stand_in_adopt(void* data, std::size_t size, int gpu);
/// Runs the work of all streams.
void stand_in_finish();
/// A line for each launch, wait, look at an address, release and pinning since the last call, with
/// its stream or address. The text lasts until the next call. Nothing is logged before the first.
const char* stand_in_take_log();
}
