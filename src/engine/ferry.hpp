// Copies to and from a GPU at the speed of the bus, whatever the host's memory.
//
// The driver copies pageable memory at a fraction of that speed, and makes the caller wait. So such
// memory goes in pieces through pinned buffers: while the bus carries one, the CPU's threads fill
// the next, or empty the one before.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "cuda/driver/driver_gpu.hpp"
#include "engine/pieces.hpp"

namespace pixfuse {

/// Its copies follow the work on one stream, and each other.
class Ferry {
 public:
  Ferry(cuda::DriverGpu& gpu, Stream stream, int threads)
      : gpu_(gpu), stream_(stream), threads_(threads) {}
  Ferry(const Ferry&) = delete;
  Ferry& operator=(const Ferry&) = delete;
  /// After a failure, waits for what is under way, since the caller may then free its memory.
  ~Ferry();

  /// At least one view is on the GPU. Both must stay as they are until `finish`.
  void start(const Transfer& transfer);
  /// Completes the copies, if host memory took part. One within the GPU is only enqueued.
  void finish();

 private:
  /// A piece in a pinned buffer.
  struct Trip {
    cuda::Lender<cuda::Bounce>::Loan bounce;
    std::optional<Transfer> last_leg = {};  ///< From the buffer to the caller, for a download.
  };

  void start_directly(const Transfer& transfer);
  void start_through_buffer(const Transfer& piece);
  /// The newest of `trips_` is then free for use, unless no buffer is to be had at all.
  bool find_buffer();
  void complete(Trip& trip);

  cuda::DriverGpu& gpu_;
  Stream stream_;
  int threads_;
  bool must_wait_ = false;
  bool has_caught_up_ = false;
  std::list<Trip> trips_;            ///< The oldest first.
  std::vector<Transfer> postponed_;  ///< Downloads that the driver would wait for.
};

}  // namespace pixfuse
