#include "cuda/driver/api.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "core/fail.hpp"
#include "cuda/shared_library.hpp"

namespace pixfuse::cuda {
namespace {

enum class Phase { untouched, requested, running, exiting, inherited };

std::atomic<Phase> phase{Phase::untouched};

DriverApi bind_all(const SharedLibrary& library) {
  DriverApi api{};
  library.bind(api.init, "cuInit");
  library.bind(api.driver_version, "cuDriverGetVersion");
  library.bind(api.error_string, "cuGetErrorString");
  library.bind(api.device_count, "cuDeviceGetCount");
  library.bind(api.device_get, "cuDeviceGet");
  library.bind(api.device_name, "cuDeviceGetName");
  library.bind(api.device_attribute, "cuDeviceGetAttribute");
  library.bind(api.device_memory, "cuDeviceTotalMem_v2");
  library.bind(api.primary_context_retain, "cuDevicePrimaryCtxRetain");
  library.bind(api.context_push, "cuCtxPushCurrent_v2");
  library.bind(api.context_pop, "cuCtxPopCurrent_v2");
  library.bind(api.context_synchronize, "cuCtxSynchronize");
  library.bind(api.module_load, "cuModuleLoadData");
  library.bind(api.module_function, "cuModuleGetFunction");
  library.bind(api.function_set_attribute, "cuFuncSetAttribute");
  library.bind(api.launch, "cuLaunchKernel");
  library.bind(api.allocate, "cuMemAlloc_v2");
  library.bind(api.free, "cuMemFree_v2");
  library.bind(api.pool_create, "cuMemPoolCreate");
  library.bind(api.pool_set_attribute, "cuMemPoolSetAttribute");
  library.bind(api.allocate_async, "cuMemAllocFromPoolAsync");
  library.bind(api.free_async, "cuMemFreeAsync");
  library.bind(api.pointer_attributes, "cuPointerGetAttributes");
  library.bind(api.copy_async, "cuMemcpyAsync");
  library.bind(api.copy_2d_async, "cuMemcpy2DAsync_v2");
  library.bind(api.set_async, "cuMemsetD8Async");
  library.bind(api.stream_synchronize, "cuStreamSynchronize");
  library.bind(api.event_create, "cuEventCreate");
  library.bind(api.event_destroy, "cuEventDestroy_v2");
  library.bind(api.event_record, "cuEventRecord");
  library.bind(api.event_synchronize, "cuEventSynchronize");
  library.bind(api.event_elapsed, "cuEventElapsedTime");
  return api;
}

std::string describe(const DriverApi& api, Status status) {
  const char* text = nullptr;
  api.error_string(status, &text);
  return concat(text != nullptr ? text : "unknown error", " (error ", status, ")");
}

DriverApi start() {
  phase = Phase::requested;
  const SharedLibrary library("libcuda.so.1");
  if (!library.is_open()) {
    fail(Category::device,
         "no GPU: the NVIDIA driver (libcuda.so.1) was not found; install version 525 or later, "
         "or use the CPU");
  }
  const DriverApi api = bind_all(library);
  const Status status = api.init(0);
  if (status == kNoDevice) {
    fail(Category::device,
         "no GPU: the NVIDIA driver sees none; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (status != kSuccess) {
    fail(Category::device, "no GPU: the NVIDIA driver does not start: ", describe(api, status));
  }
  // Registered after the driver's own exit handler, so it runs before that one.
  std::atexit([] { phase = Phase::exiting; });
  pthread_atfork(nullptr, nullptr, [] { phase = Phase::inherited; });
  phase = Phase::running;
  return api;
}

}  // namespace

const DriverApi& driver() {
  if (phase == Phase::inherited) {
    fail(Category::device,
         "CUDA was started before this process was forked, and cannot be used in it; start "
         "workers with spawn, or use the CPU");
  }
  static const DriverApi api = start();
  return api;
}

bool driver_was_requested() { return phase != Phase::untouched; }

bool driver_is_callable() { return phase == Phase::running; }

void check(Status status, std::string_view action) {
  if (status == kSuccess) return;
  fail(status == kOutOfMemory ? Category::limit : Category::device, "CUDA failed to ", action, ": ",
       describe(driver(), status));
}

}  // namespace pixfuse::cuda
