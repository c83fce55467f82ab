// Living with the capture of CUDA graphs, on this thread or another.
#pragma once

#include <memory>
#include <tuple>

#include "cuda/driver/api.hpp"

namespace pixfuse::cuda {

/// Sets the thread's capture mode while it lives, unless that is relaxed already.
class CaptureModeScope {
 public:
  explicit CaptureModeScope(CaptureMode mode) : api_(driver()), before_(exchange(mode)) {
    if (before_ == CaptureMode::relaxed) std::ignore = exchange(before_);
  }
  CaptureModeScope(const CaptureModeScope&) = delete;
  CaptureModeScope& operator=(const CaptureModeScope&) = delete;
  ~CaptureModeScope() { std::ignore = exchange(before_); }

 private:
  [[nodiscard]] CaptureMode exchange(CaptureMode mode) const {
    api_.exchange_capture_mode(&mode);
    return mode;
  }

  const DriverApi& api_;
  CaptureMode before_;
};

/// The graph that is capturing the stream's work, or null. The context must be current.
Handle capturing_graph(Stream stream);

/// The graph, its copies and their launches keep `owner` alive. It is released on a thread of the
/// driver's, where no CUDA call is allowed.
void give_to_graph(Handle graph, std::shared_ptr<const void> owner);

}  // namespace pixfuse::cuda
