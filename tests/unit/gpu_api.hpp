// What the tests of the public API on a GPU share.
#pragma once

#include "cuda/driver/driver_gpu.hpp"
#include "cuda/shared_library.hpp"
#include "support/backend.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {

using cuda::Handle;

inline constexpr Format kFormat{203, 77, 3};
inline constexpr int kFrames = 3;

/// Calls the driver as an application would, beside the library.
template <class... Arguments>
void call_driver(const char* symbol, Arguments... arguments) {
  cuda::Status (*function)(Arguments...) = nullptr;
  cuda::SharedLibrary("libcuda.so.1").bind(function, symbol);
  cuda::check(function(arguments...), symbol);
}

/// A stream that the default stream does not wait for, with its context current.
class CallersStream {
 public:
  CallersStream() {
    Handle context = nullptr;
    call_driver("cuDeviceGet", &device_, 0);
    call_driver("cuDevicePrimaryCtxRetain", &context, device_);
    call_driver("cuCtxPushCurrent_v2", context);
    constexpr unsigned kNonBlocking = 1;
    call_driver("cuStreamCreate", &stream_, kNonBlocking);
  }
  CallersStream(const CallersStream&) = delete;
  CallersStream& operator=(const CallersStream&) = delete;
  ~CallersStream() {
    Handle context = nullptr;
    EXPECT_NO_THROW({
      call_driver("cuStreamDestroy_v2", stream_);
      call_driver("cuCtxPopCurrent_v2", &context);
      call_driver("cuDevicePrimaryCtxRelease_v2", device_);
    });
  }

  [[nodiscard]] Stream get() const { return stream_; }

  /// The work that `enqueue` puts on the stream, as a graph that has not run.
  template <class Enqueue>
  Handle capture(Enqueue enqueue) const {
    constexpr int kForbidUnsafeCalls = 0;
    call_driver("cuStreamBeginCapture_v2", stream_, kForbidUnsafeCalls);
    EXPECT_NO_THROW(enqueue());
    Handle graph = nullptr;
    call_driver("cuStreamEndCapture", stream_, &graph);
    return graph;
  }

  /// Runs the graph to its end, and destroys it.
  void replay(Handle graph) const {
    Handle runnable = nullptr;
    call_driver("cuGraphInstantiateWithFlags", &runnable, graph, 0ULL);
    call_driver("cuGraphLaunch", runnable, stream_);
    call_driver("cuStreamSynchronize", stream_);
    call_driver("cuGraphExecDestroy", runnable);
    call_driver("cuGraphDestroy", graph);
  }

 private:
  int device_ = 0;
  Stream stream_ = nullptr;
};

class GpuApi : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!gpu_obstacle().empty()) GTEST_SKIP() << gpu_obstacle();
    host.fill_randomly(21);
  }

  static Image uploaded(const ConstView& view) {
    Image image(view.format(), view.frames(), kGpu);
    copy(view, image);
    return image;
  }

  static std::vector<int> downloaded(const Image& image, Stream stream = nullptr) {
    return samples_of(image.to(Device::cpu(), stream).view());
  }

  [[nodiscard]] std::vector<int> expected(const Pipeline& pipeline) const {
    return samples_of(pipeline.run(host.view(), {.device = Device::reference()}).view());
  }

  [[nodiscard]] std::vector<double> expected_scores() const {
    return focus.measure(host.view(), {.device = Device::reference()}).values;
  }

  const Canvas host{kFormat, kFrames, {.offset = 1, .row_gap = 5, .frame_gap = 3}};
  const Pipeline blur = Pipeline::parse("gray | box 5");
  const Pipeline two_passes = Pipeline::parse("gray | box 5 | translate 3,2");
  const Pipeline focus = Pipeline::parse("focus gradient");
};

}  // namespace pixfuse::test
