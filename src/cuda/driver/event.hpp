#pragma once

#include "cuda/driver/context.hpp"

namespace pixfuse::cuda {

/// A mark in a stream's work, which a thread can sleep until.
class Event {
 public:
  explicit Event(const Context& context) : context_(context) {
    const Context::Scope scope(context_);
    check(driver().event_create(&handle_, kEventWithoutTiming | kEventBlocking), "make an event");
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    context_.try_release([&] { driver().event_destroy(handle_); });
  }

  void record(Stream stream) {
    const Context::Scope scope(context_);
    check(driver().event_record(handle_, stream), "mark its work");
  }

  /// Returns at once if nothing was recorded.
  void wait() const {
    const Context::Scope scope(context_);
    check(driver().event_synchronize(handle_), "finish its work");
  }

 private:
  const Context& context_;
  Handle handle_ = nullptr;
};

}  // namespace pixfuse::cuda
