// How a test steers the stand-in for the CUDA driver, and what it learns from it.
#pragma once

#include <cstdint>

namespace pixfuse::test {

struct DriverControls {
  /// Counts down with each call that could fail. The one that finds 1 gives `failure`.
  int calls_until_failure = 0;
  int failure = 0;
  std::int64_t device_bytes = std::int64_t{4} << 30;

  std::int64_t used_bytes = 0;
  int scratch_blocks = 0;
  int launches = 0;
  int waits_for_all_streams = 0;
  int pending_operations = 0;
  int most_busy_streams = 0;
  std::int64_t pageable_bytes = 0;  ///< What the driver itself had to copy for lack of pinning.
};

}  // namespace pixfuse::test

extern "C" pixfuse::test::DriverControls stand_in_controls;
