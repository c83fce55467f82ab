// The names under which the driver exports its functions.
#pragma once

#include "cuda/driver/api.hpp"

namespace pixfuse::cuda {

/// Calls `library.bind(member, symbol)` for every member.
template <class Library>
void bind_all(Library& library, DriverApi& api) {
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
  library.bind(api.context_device, "cuCtxGetDevice");
  library.bind(api.module_load, "cuModuleLoadData");
  library.bind(api.module_function, "cuModuleGetFunction");
  library.bind(api.function_set_attribute, "cuFuncSetAttribute");
  library.bind(api.launch, "cuLaunchKernel");
  library.bind(api.allocate, "cuMemAlloc_v2");
  library.bind(api.free, "cuMemFree_v2");
  library.bind(api.host_allocate, "cuMemHostAlloc");
  library.bind(api.host_free, "cuMemFreeHost");
  library.bind(api.host_register, "cuMemHostRegister_v2");
  library.bind(api.host_unregister, "cuMemHostUnregister");
  library.bind(api.pool_create, "cuMemPoolCreate");
  library.bind(api.pool_set_attribute, "cuMemPoolSetAttribute");
  library.bind(api.allocate_async, "cuMemAllocFromPoolAsync");
  library.bind(api.free_async, "cuMemFreeAsync");
  library.bind(api.pointer_attributes, "cuPointerGetAttributes");
  library.bind(api.copy_async, "cuMemcpyAsync");
  library.bind(api.copy_2d_async, "cuMemcpy2DAsync_v2");
  library.bind(api.set_async, "cuMemsetD8Async");
  library.bind(api.stream_create, "cuStreamCreate");
  library.bind(api.stream_synchronize, "cuStreamSynchronize");
  library.bind(api.stream_id, "cuStreamGetId");
  library.bind(api.capture_info, "cuStreamGetCaptureInfo_v2");
  library.bind(api.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  library.bind(api.user_object_create, "cuUserObjectCreate");
  library.bind(api.user_object_release, "cuUserObjectRelease");
  library.bind(api.graph_retain_user_object, "cuGraphRetainUserObject");
  library.bind(api.event_create, "cuEventCreate");
  library.bind(api.event_destroy, "cuEventDestroy_v2");
  library.bind(api.event_record, "cuEventRecord");
  library.bind(api.event_query, "cuEventQuery");
  library.bind(api.event_synchronize, "cuEventSynchronize");
  library.bind(api.event_elapsed, "cuEventElapsedTime");
}

}  // namespace pixfuse::cuda
