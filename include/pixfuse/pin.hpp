#pragma once

#include <memory>

#include "pixfuse/device.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// Keeps host memory in place while it lives, so that GPUs copy it directly, with no work for the
/// CPU. Pinning is slower than a copy, so it pays only for a buffer that is used many times.
class Pin {
 public:
  /// The memory must be writable, and outlive this. Memory that is pinned already is left as it is.
  /// It is pinned for every GPU, but only `gpu` is started.
  explicit Pin(const ConstView& host, Device gpu = Device::cuda());

  Pin(Pin&& other) noexcept;
  Pin& operator=(Pin&& other) noexcept;
  ~Pin();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pixfuse
