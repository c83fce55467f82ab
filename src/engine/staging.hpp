// Stands in for the caller's memory where a back end cannot use it as it is.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/executor.hpp"
#include "core/memory.hpp"
#include "engine/call.hpp"
#include "engine/ferry.hpp"

namespace pixfuse {

/// Frames that must be staged are, in parts of about this size.
inline constexpr std::int64_t kStagingBytes = std::int64_t{256} << 20;

/// Whether any of its frames lie in host memory while the device is a GPU, or at addresses that are
/// not multiples of a sample's size.
bool needs_staging(const Call& call, Device device);

/// Does nothing, and allocates nothing, for memory that suits the device.
class Staging {
 public:
  Staging(Device device, int threads, Stream stream, const GpuAllocator* allocator = nullptr)
      : device_(device), threads_(threads), stream_(stream), allocator_(allocator) {}

  /// Copies in what needs it. The job lasts as long as both this and the call.
  CheckedCall bring(const Call& call);
  /// Many calls may share an operand, which is then copied once.
  ConstView shared(const ConstView& view);
  /// Once the jobs have been run, starts to copy their results out.
  void send_back();
  /// Does that too, and completes the copies. If host memory took part, it waits.
  void finish();

 private:
  View scratch_like(const ConstView& view);
  ConstView readable(const ConstView& view);
  /// For an operand on the host while a CUDA graph is captured: a copy that the graph owns.
  [[nodiscard]] ConstView captured(const ConstView& view) const;
  View writable(const View& view);
  void start(const Transfer& transfer);

  Device device_;
  int threads_;
  Stream stream_;
  const GpuAllocator* allocator_;
  std::vector<Memory> scratch_;
  std::list<std::vector<View>> outputs_;
  std::list<std::vector<ConstView>> operands_;
  /// The caller's view and ours, by the caller's address.
  std::multimap<const void*, std::pair<ConstView, ConstView>> shared_;
  std::vector<Transfer> results_;
  std::optional<Ferry> ferry_;
};

}  // namespace pixfuse
