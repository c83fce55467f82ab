#pragma once

#include "cuda/driver/api.hpp"
#include "cuda/driver/capture.hpp"

namespace pixfuse::cuda {

/// A device's primary context, which is shared with the CUDA runtime. It is never released.
class Context {
 public:
  explicit Context(int device) {
    check(driver().primary_context_retain(&handle_, device), "open the GPU");
  }

  /// Makes the context current while it lives, and then leaves the thread as it found it.
  ///
  /// Other threads may capture graphs meanwhile. Within the thread's own capture, allocating and
  /// waiting fail, since a replay would not repeat them. `relaxed` is for what no replay needs.
  class Scope {
   public:
    explicit Scope(const Context& context, CaptureMode mode = CaptureMode::thread) : mode_(mode) {
      check(driver().context_push(context.handle_), "enter the GPU's context");
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { pop(); }

   private:
    CaptureModeScope mode_;
  };

  /// For destructors: runs `release` in the context if that is still possible, and never throws.
  template <class Release>
  void try_release(Release release) const {
    if (!driver_is_callable() || driver().context_push(handle_) != kSuccess) return;
    const CaptureModeScope mode(CaptureMode::relaxed);
    release();
    pop();
  }

 private:
  static void pop() {
    Handle popped = nullptr;
    driver().context_pop(&popped);
  }

  Handle handle_ = nullptr;
};

}  // namespace pixfuse::cuda
