// What the engine asks of a back end.
#pragma once

#include <span>

#include "core/number_table.hpp"
#include "pixfuse/device.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

namespace cuda::device {
struct SourcesData;
}

/// One call. The engine has checked it: formats and frame counts match, nothing overlaps, and all
/// memory is the back end's own kind. Addresses and pitches are multiples of the sample's size.
struct CheckedCall {
  ConstView input;
  /// One for each of the graph's results. A frame's values are doubles, seen as a row of bytes.
  std::span<const View> outputs = {};
  int threads = 0;  ///< The most CPU threads to use; 0 means all.
  Stream stream = nullptr;
  /// Each has as many frames as the input, or one that serves them all.
  std::span<const ConstView> operands = {};
  const GpuAllocator* allocator = nullptr;  ///< The caller's, for use on `stream`.
  /// For a graph that starts with a `Fit`: where its frames lie. `input` then only counts them.
  const cuda::device::SourcesData* sources = nullptr;
  std::int64_t first_source = 0;
  NumberTable numbers = {};  ///< For a graph that leaves some open.
};

/// A graph, made ready for one device. Many threads may run it at once.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  virtual void run(const CheckedCall& job) const = 0;
};

}  // namespace pixfuse
