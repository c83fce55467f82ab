// The part of the CUDA driver API that pixfuse calls, declared here so that building needs no
// toolkit. A test holds these declarations to the toolkit's, where that is installed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "pixfuse/device.hpp"

namespace pixfuse::cuda {

using Status = int;
using Handle = void*;  ///< A context, module, function, event, graph or memory pool.

inline constexpr Status kSuccess = 0;
inline constexpr Status kOutOfMemory = 2;
inline constexpr Status kNotInitialized = 3;
inline constexpr Status kNoDevice = 100;
inline constexpr Status kNotReady = 600;

inline constexpr int kAttributeCapabilityMajor = 75;
inline constexpr int kAttributeCapabilityMinor = 76;
inline constexpr int kAttributeSharedPerMultiprocessor = 81;
inline constexpr int kFunctionMaxDynamicShared = 8;
inline constexpr int kPointerMemoryType = 2;
inline constexpr int kPointerBufferId = 7;
inline constexpr int kPointerDeviceOrdinal = 9;
inline constexpr int kPoolReleaseThreshold = 4;
inline constexpr unsigned kPinnedForEveryGpu = 1;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventBlocking = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr unsigned kUserObjectNoDestructorSync = 1;
inline constexpr unsigned kGraphUserObjectMove = 1;

enum class MemoryType : int { unknown = 0, host = 1, device = 2 };

/// Which captures of CUDA graphs forbid a thread to allocate and to wait, and are spoiled if it
/// does: those of any thread, only its own, or none.
enum class CaptureMode : int { global = 0, thread = 1, relaxed = 2 };
enum class CaptureStatus : int { none = 0, active = 1 };

/// `CUDA_MEMCPY2D`.
struct Copy2d {
  struct Side {
    std::size_t x = 0;
    std::size_t y = 0;
    MemoryType type = MemoryType::unknown;
    const void* host = nullptr;
    const void* device = nullptr;
    Handle array = nullptr;
    std::size_t pitch = 0;
  };

  Side from;
  Side to;
  std::size_t row_bytes = 0;
  std::size_t rows = 0;
};

/// `CUmemPoolProps`, for a device's own memory.
struct PoolProperties {
  int allocation_type = 1;
  int handle_types = 0;
  int location_type = 1;
  int device = 0;
  std::array<void*, 9> reserved = {};
};

struct DriverApi {
  Status (*init)(unsigned);
  Status (*driver_version)(int*);
  Status (*error_string)(Status, const char**);
  Status (*device_count)(int*);
  Status (*device_get)(int*, int);
  Status (*device_name)(char*, int, int);
  Status (*device_attribute)(int*, int, int);
  Status (*device_memory)(std::size_t*, int);
  Status (*primary_context_retain)(Handle*, int);
  Status (*context_push)(Handle);
  Status (*context_pop)(Handle*);
  Status (*context_device)(int*);
  Status (*module_load)(Handle*, const void*);
  Status (*module_function)(Handle*, Handle, const char*);
  Status (*function_set_attribute)(Handle, int, int);
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   Stream, const void**, void**);
  Status (*allocate)(void**, std::size_t);
  Status (*free)(void*);
  Status (*host_allocate)(void**, std::size_t, unsigned);
  Status (*host_free)(void*);
  Status (*host_register)(void*, std::size_t, unsigned);
  Status (*host_unregister)(void*);
  Status (*pool_create)(Handle*, const PoolProperties*);
  Status (*pool_set_attribute)(Handle, int, void*);
  Status (*allocate_async)(void**, std::size_t, Handle, Stream);
  Status (*free_async)(void*, Stream);
  Status (*pointer_attributes)(unsigned, const int*, void**, const void*);
  Status (*copy_async)(void*, const void*, std::size_t, Stream);
  Status (*copy_2d_async)(const Copy2d*, Stream);
  Status (*set_async)(void*, unsigned char, std::size_t, Stream);
  Status (*stream_create)(Stream*, unsigned);
  Status (*stream_synchronize)(Stream);
  Status (*stream_id)(Stream, std::uint64_t*);
  Status (*capture_info)(Stream, CaptureStatus*, std::uint64_t*, Handle*, const Handle**,
                         std::size_t*);
  Status (*exchange_capture_mode)(CaptureMode*);
  Status (*user_object_create)(Handle*, void*, void (*)(void*), unsigned, unsigned);
  Status (*user_object_release)(Handle, unsigned);
  Status (*graph_retain_user_object)(Handle, Handle, unsigned, unsigned);
  Status (*event_create)(Handle*, unsigned);
  Status (*event_destroy)(Handle);
  Status (*event_record)(Handle, Stream);
  Status (*event_query)(Handle);
  Status (*event_synchronize)(Handle);
  Status (*event_elapsed)(float*, Handle, Handle);
};

/// Opens and starts the driver on first use. Throws an error that says what is missing.
const DriverApi& driver();

/// Whether anything has asked for the driver yet.
bool driver_was_requested();

/// False before the driver starts, once the process is exiting, and in the child of a `fork`.
/// Releases are skipped then.
bool driver_is_callable();

/// Throws unless the status is success. `action` completes "CUDA failed to ...".
void check(Status status, std::string_view action);

}  // namespace pixfuse::cuda
