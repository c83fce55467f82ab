// Holds our own declarations of the driver API to the toolkit's.
#include <gtest/gtest.h>

#if __has_include(<cuda.h>)
#include <cuda.h>
#elif __has_include("/usr/local/cuda/include/cuda.h")
#include "/usr/local/cuda/include/cuda.h"
#endif

#include <bit>
#include <map>
#include <set>

#include "core/fail.hpp"
#include "cuda/driver/symbols.hpp"

namespace pixfuse::test {
namespace {

#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000

/// What a call needs two types to share: their size, and whether they are floating. The toolkit
/// writes device addresses as integers, and we as pointers.
template <class T>
std::string value_shape() {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the size of a handle is meant
  return concat(std::is_floating_point_v<T> ? "float" : "word", sizeof(T));
}

/// Handles point to incomplete types, which must not be measured.
template <class T>
std::string parameter_shape() {
  using Target = std::remove_pointer_t<T>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): only asks whether the type is complete
  if constexpr (std::is_pointer_v<T> && requires { sizeof(Target); }) {
    return value_shape<Target>() + '*';
  } else {
    return value_shape<T>();
  }
}

template <class Result, class... Parameters>
std::string shape_of(Result (*)(Parameters...)) {
  return concat(value_shape<Result>(), ':', (' ' + parameter_shape<Parameters>())...);
}

struct Recorder {
  template <class Function>
  void bind(Function*& member, const char* symbol) {
    shapes[symbol] = shape_of(member);
    members.insert(&member);
  }

  std::map<std::string, std::string> shapes;
  std::set<void*> members;
};

// The header's macros turn a function's name into that of its current version.
#define SPELLED(symbol) #symbol
#define SHAPE(function) shape_of(decltype(&function){})
#define DECLARED(function) std::pair(SPELLED(function), SHAPE(function))

/// Version 13 of the header declares only the third version, which drivers before 545 lack.
using GetCaptureInfo2 = CUresult (*)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                     const CUgraphNode**, std::size_t*);

TEST(DriverApi, FunctionsMatchTheToolkit) {
  const std::map<std::string, std::string> toolkit{
      DECLARED(cuInit),
      DECLARED(cuDriverGetVersion),
      DECLARED(cuGetErrorString),
      DECLARED(cuDeviceGetCount),
      DECLARED(cuDeviceGet),
      DECLARED(cuDeviceGetName),
      DECLARED(cuDeviceGetAttribute),
      DECLARED(cuDeviceTotalMem),
      DECLARED(cuDevicePrimaryCtxRetain),
      DECLARED(cuCtxPushCurrent),
      DECLARED(cuCtxPopCurrent),
      DECLARED(cuCtxGetDevice),
      DECLARED(cuStreamGetId),
      DECLARED(cuThreadExchangeStreamCaptureMode),
      DECLARED(cuUserObjectCreate),
      DECLARED(cuUserObjectRelease),
      DECLARED(cuGraphRetainUserObject),
      DECLARED(cuEventQuery),
      {"cuStreamGetCaptureInfo_v2", shape_of(GetCaptureInfo2{})},
      DECLARED(cuModuleLoadData),
      DECLARED(cuModuleGetFunction),
      DECLARED(cuFuncSetAttribute),
      DECLARED(cuLaunchKernel),
      DECLARED(cuMemAlloc),
      DECLARED(cuMemFree),
      DECLARED(cuMemHostAlloc),
      DECLARED(cuMemFreeHost),
      DECLARED(cuMemHostRegister),
      DECLARED(cuMemHostUnregister),
      DECLARED(cuStreamCreate),
      DECLARED(cuMemPoolCreate),
      DECLARED(cuMemPoolSetAttribute),
      DECLARED(cuMemAllocFromPoolAsync),
      DECLARED(cuMemFreeAsync),
      DECLARED(cuPointerGetAttributes),
      DECLARED(cuMemcpyAsync),
      DECLARED(cuMemcpy2DAsync),
      DECLARED(cuMemsetD8Async),
      DECLARED(cuStreamSynchronize),
      DECLARED(cuEventCreate),
      DECLARED(cuEventDestroy),
      DECLARED(cuEventRecord),
      DECLARED(cuEventSynchronize),
      // Its second version has the same parameters, and older drivers lack it.
      {"cuEventElapsedTime", SHAPE(cuEventElapsedTime)},
  };
  cuda::DriverApi api{};
  Recorder ours;
  cuda::bind_all(ours, api);
  EXPECT_EQ(ours.members.size(), sizeof(api) / sizeof(api.init));
  EXPECT_EQ(ours.shapes.size(), toolkit.size());
  for (const auto& [symbol, shape] : toolkit) EXPECT_EQ(ours.shapes[symbol], shape) << symbol;
}

TEST(DriverApi, ConstantsMatchTheToolkit) {
  EXPECT_EQ(cuda::kSuccess, CUDA_SUCCESS);
  EXPECT_EQ(cuda::kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuda::kNotInitialized, CUDA_ERROR_NOT_INITIALIZED);
  EXPECT_EQ(cuda::kNotReady, CUDA_ERROR_NOT_READY);
  EXPECT_EQ(cuda::kUserObjectNoDestructorSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  EXPECT_EQ(cuda::kGraphUserObjectMove, CU_GRAPH_USER_OBJECT_MOVE);
  EXPECT_EQ(static_cast<int>(cuda::CaptureMode::thread), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT_EQ(static_cast<int>(cuda::CaptureMode::relaxed), CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_EQ(static_cast<int>(cuda::CaptureStatus::active), CU_STREAM_CAPTURE_STATUS_ACTIVE);
  EXPECT_EQ(cuda::kNoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(cuda::kAttributeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(cuda::kAttributeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(cuda::kAttributeSharedPerMultiprocessor,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  EXPECT_EQ(cuda::kFunctionMaxDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_EQ(cuda::kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  EXPECT_EQ(cuda::kPointerDeviceOrdinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  EXPECT_EQ(cuda::kPointerBufferId, CU_POINTER_ATTRIBUTE_BUFFER_ID);
  EXPECT_EQ(cuda::kPinnedForEveryGpu, CU_MEMHOSTREGISTER_PORTABLE);
  EXPECT_EQ(cuda::kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(cuda::kEventWithoutTiming, CU_EVENT_DISABLE_TIMING);
  EXPECT_EQ(cuda::kPoolReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  EXPECT_EQ(static_cast<int>(cuda::MemoryType::host), CU_MEMORYTYPE_HOST);
  EXPECT_EQ(static_cast<int>(cuda::MemoryType::device), CU_MEMORYTYPE_DEVICE);
}

TEST(DriverApi, TheToolkitReadsOurCopyAsWeMeanIt) {
  std::array<char, 6> places{};
  const cuda::Copy2d ours{{1, 2, cuda::MemoryType::host, &places[0], &places[1], &places[2], 3},
                          {4, 5, cuda::MemoryType::device, &places[3], &places[4], &places[5], 6},
                          7,
                          8};
  const auto copy = std::bit_cast<CUDA_MEMCPY2D>(ours);
  EXPECT_EQ((std::vector{copy.srcXInBytes, copy.srcY, copy.srcPitch, copy.dstXInBytes, copy.dstY,
                         copy.dstPitch, copy.WidthInBytes, copy.Height}),
            (std::vector<std::size_t>{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(copy.srcMemoryType, CU_MEMORYTYPE_HOST);
  EXPECT_EQ(copy.dstMemoryType, CU_MEMORYTYPE_DEVICE);
  const std::vector<const void*> addresses{
      copy.srcHost, std::bit_cast<void*>(copy.srcDevice), copy.srcArray,
      copy.dstHost, std::bit_cast<void*>(copy.dstDevice), copy.dstArray};
  for (std::size_t i = 0; i < places.size(); ++i) EXPECT_EQ(addresses[i], &places[i]) << i;
}

TEST(DriverApi, TheToolkitReadsOurPoolAsWeMeanIt) {
  const auto pool = std::bit_cast<CUmemPoolProps>(cuda::PoolProperties{.device = 3});
  EXPECT_EQ(pool.allocType, CU_MEM_ALLOCATION_TYPE_PINNED);
  EXPECT_EQ(pool.handleTypes, CU_MEM_HANDLE_TYPE_NONE);
  EXPECT_EQ(pool.location.type, CU_MEM_LOCATION_TYPE_DEVICE);
  EXPECT_EQ(pool.location.id, 3);
}

#else

TEST(DriverApi, MatchesTheToolkit) { GTEST_SKIP() << "cuda.h of CUDA 12 or later was not found"; }

#endif

}  // namespace
}  // namespace pixfuse::test
