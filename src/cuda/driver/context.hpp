#pragma once

#include "cuda/driver/api.hpp"

namespace pixfuse::cuda {

/// A device's primary context, which is shared with the CUDA runtime. It is never released.
class Context {
 public:
  explicit Context(int device) {
    check(driver().primary_context_retain(&handle_, device), "open the GPU");
  }

  /// Makes the context current while it lives, and then leaves the thread as it found it.
  class Scope {
   public:
    explicit Scope(const Context& context) {
      check(driver().context_push(context.handle_), "enter the GPU's context");
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { pop(); }
  };

  /// For destructors: runs `release` in the context if that is still possible, and never throws.
  template <class Release>
  void try_release(Release release) const {
    if (!driver_is_callable() || driver().context_push(handle_) != kSuccess) return;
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
