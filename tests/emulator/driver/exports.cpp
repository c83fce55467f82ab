// A libcuda.so.1, and an NVRTC, whose two GPUs are the emulator. With it, all of the library but
// NVRTC's own work runs on a machine that has no GPU.
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include "emulator/blocks.hpp"
#include "emulator/driver/device.hpp"
#include "emulator/host_compiler.hpp"

namespace pixfuse::test {
namespace {

using cuda::CaptureMode;
using cuda::Handle;
using cuda::kOutOfMemory;
using cuda::kSuccess;
using cuda::MemoryType;
using cuda::Status;

constexpr Status kInvalidValue = 1;
constexpr Status kNotInitialized = 3;
constexpr Status kAlreadyPinned = 712;
constexpr int kGpus = 2;

std::mutex mutex;
/// A context is the address of its GPU's index.
std::array<int, kGpus> contexts{0, 1};
/// The thread's stack of contexts. It has no destructor, since releases may come at exit.
thread_local std::array<int*, 16> context_stack;
thread_local int entered = 0;
int captures = 0;
thread_local int own_captures = 0;
thread_local CaptureMode capture_mode = CaptureMode::global;

int setting(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : usual;
}

int* current_context() { return entered > 0 ? context_stack.at(entered - 1) : nullptr; }

int current_gpu() { return entered > 0 ? *current_context() : setting("STAND_IN_CURRENT", 0); }

/// For the calls that CUDA forbids during a capture, depending on the thread's mode.
void require_no_capture() {
  const int forbidding = capture_mode == CaptureMode::global ? captures : own_captures;
  require(capture_mode == CaptureMode::relaxed || forbidding == 0, "a call that spoils a capture");
}

struct Function {
  void* code;
  std::size_t argument_bytes;
};

struct Event {
  Stream stream = nullptr;
  std::int64_t mark = 0;
  std::chrono::steady_clock::time_point time = {};
};

/// For releases, which a test cannot make fail, since a caller could do nothing about that.
template <class Body>
Status surely(Body body) {
  const std::lock_guard lock(mutex);
  require(entered > 0, "a call outside the context");
  if constexpr (std::is_void_v<decltype(body(StandIn::get()))>) {
    body(StandIn::get());
    return kSuccess;
  } else {
    return body(StandIn::get());
  }
}

template <class Body>
Status call(Body body) {
  {
    const std::lock_guard lock(mutex);
    int& left = stand_in_controls.calls_until_failure;
    if (left > 0 && --left == 0) return stand_in_controls.failure;
  }
  return surely(body);
}

Status allocate(void** data, std::size_t size, MemoryType type) {
  return call([&](StandIn& gpu) {
    *data = gpu.allocate(size, type, current_gpu());
    return *data != nullptr ? kSuccess : kOutOfMemory;
  });
}

template <class Value, class Given>
Status give(Value* place, Given value) {
  *place = value;
  return kSuccess;
}

const std::byte* row_of(const cuda::Copy2d::Side& side, std::size_t y) {
  return static_cast<const std::byte*>(side.type == MemoryType::host ? side.host : side.device) +
         y * side.pitch;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the driver's own names
extern "C" {

void stand_in_refuse_blocks_over(std::int64_t bytes) { stand_in_controls.largest_block = bytes; }
void stand_in_adopt(void* data, std::size_t size, int gpu) {
  const std::scoped_lock lock(mutex);
  StandIn::get().add(data, size, MemoryType::device, gpu);
}
void stand_in_finish() {
  const std::scoped_lock lock(mutex);
  StandIn::get().run_all();
}
const char* stand_in_take_log() {
  const std::scoped_lock lock(mutex);
  static std::string taken;
  return (taken = StandIn::get().take_log()).c_str();
}

/// Like the real driver, it does not start in the forked child of a process that had started it.
Status cuInit(unsigned) {
  static const pid_t kStarter = getpid();
  return getpid() == kStarter ? kSuccess : kNotInitialized;
}
Status cuDriverGetVersion(int* version) {
  return give(version, setting("STAND_IN_VERSION", 13'000));
}
Status cuGetErrorString(Status status, const char** text) {
  return give(text, status == kOutOfMemory ? "out of memory" : "a fault of the stand-in");
}
Status cuDeviceGetCount(int* count) { return give(count, kGpus); }
Status cuDeviceGet(int* device, int index) { return give(device, index); }
Status cuDeviceGetName(char* name, int size, int) {
  std::strncpy(name, "Emulator", size);
  return kSuccess;
}
Status cuDeviceGetAttribute(int* value, int which, int) {
  if (which == cuda::kAttributeSharedPerMultiprocessor) return give(value, 100 << 10);
  return give(value, which == cuda::kAttributeCapabilityMajor ? 8 : 6);
}
Status cuDeviceTotalMem_v2(std::size_t* size, int) {
  return give(size, stand_in_controls.device_bytes);
}

Status cuDevicePrimaryCtxRetain(Handle* context, int gpu) {
  const bool is_closed = (setting("STAND_IN_CLOSED", 0) >> gpu & 1) != 0;
  return is_closed ? setting("STAND_IN_REFUSAL", 0) : give(context, &contexts.at(gpu));
}
Status cuDevicePrimaryCtxRelease_v2(int) { return kSuccess; }
Status cuCtxPushCurrent_v2(int* context) { return give(&context_stack.at(entered++), context); }
Status cuCtxPopCurrent_v2(Handle*) { return give(&entered, entered - 1); }
Status cuCtxGetCurrent(Handle* context) { return give(context, current_context()); }
Status cuCtxGetDevice(int* device) { return give(device, current_gpu()); }

Status cuModuleLoadData(Handle* module, const char* image) {
  const std::string text = image;
  const std::string lead = "sizeof(Arguments) == ";
  const bool is_mixed = text.find("PIXFUSE_MIXED_KERNEL") != text.npos;
  const Function function{
      compile_for_host(text, false),
      is_mixed ? sizeof(void*) : std::stoul(text.substr(text.find(lead) + lead.size()))};
  static auto& functions = *new std::deque<Function>;
  return call([&](StandIn&) { *module = &functions.emplace_back(function); });
}
Status cuModuleGetFunction(Handle* function, Handle module, const char*) {
  return call([&](StandIn&) { *function = module; });
}
Status cuModuleUnload(Handle) {
  return surely([](StandIn&) {});
}
Status cuFuncSetAttribute(Handle, int, int) {
  return call([](StandIn&) {});
}
Status cuLaunchKernel(const Function* function, unsigned x, unsigned y, unsigned z, int threads,
                      unsigned, unsigned, int shared_bytes, Stream stream, const void** arguments,
                      void**) {
  return call([&](StandIn& gpu) {
    std::vector<std::max_align_t> copy(function->argument_bytes / sizeof(std::max_align_t) + 1);
    std::memcpy(copy.data(), arguments[0], function->argument_bytes);
    ++stand_in_controls.launches;
    gpu.log("launch", stream);
    gpu.enqueue(stream, [=] {
      run_blocks({function->code, threads, shared_bytes}, {x, y, z}, copy.data(), false);
    });
  });
}

Status cuMemAlloc_v2(void** data, std::size_t size) {
  surely([](StandIn&) { require_no_capture(); });
  return allocate(data, size, MemoryType::device);
}
Status cuMemFree_v2(void* data) {
  return surely([&](StandIn& gpu) {
    require_no_capture();
    ++stand_in_controls.waits_for_all_streams;
    gpu.log("free", data);
    gpu.run_all();
    gpu.free(data);
  });
}
Status cuMemPoolCreate(Handle* pool, const void*) { return give(pool, current_context()); }
Status cuMemPoolSetAttribute(Handle, int, void*) { return kSuccess; }
Status cuMemAllocFromPoolAsync(void** data, std::size_t size, Handle, Stream) {
  const Status status = allocate(data, size, MemoryType::device);
  if (status == kSuccess) surely([](StandIn&) { ++stand_in_controls.scratch_blocks; });
  return status;
}
Status cuMemFreeAsync(void* data, Stream stream) {
  return surely([&](StandIn& gpu) {
    --stand_in_controls.scratch_blocks;
    gpu.enqueue(stream, [&gpu, data] { gpu.free(data); });
  });
}
Status cuMemHostAlloc(void** data, std::size_t size, unsigned) {
  return allocate(data, size, MemoryType::host);
}
Status cuMemFreeHost(void* data) {
  return surely([&](StandIn& gpu) { gpu.free(data); });
}
Status cuMemHostRegister_v2(char* data, std::size_t size, unsigned) {
  return call([&](StandIn& gpu) {
    if (gpu.find(data) != nullptr || gpu.find(data + size - 1) != nullptr) return kAlreadyPinned;
    gpu.add(data, size, MemoryType::host, current_gpu());
    gpu.log("pin", data);
    gpu.log("pin", data + size);
    return kSuccess;
  });
}
Status cuMemHostUnregister(void* data) {
  return surely([&](StandIn& gpu) {
    gpu.log("unpin", data);
    gpu.remove(data);
  });
}
Status cuPointerGetAttributes(unsigned count, const int* which, void** values, void* address) {
  ++entered;  // it needs no context
  const Status status = call([&](StandIn& gpu) {
    const Block* found = gpu.find(address);
    const Block block = found != nullptr ? *found : Block{0, MemoryType::unknown, 0, 0};
    gpu.log("touch", address);
    for (unsigned i = 0; i < count; ++i) {
      if (which[i] == cuda::kPointerMemoryType) *static_cast<MemoryType*>(values[i]) = block.type;
      if (which[i] == cuda::kPointerDeviceOrdinal) *static_cast<int*>(values[i]) = block.gpu;
      if (which[i] == cuda::kPointerBufferId)
        *static_cast<std::uint64_t*>(values[i]) = block.number;
    }
  });
  --entered;
  return status;
}

Status cuMemcpyAsync(void* to, const void* from, std::size_t size, Stream stream) {
  return call(
      [&](StandIn& gpu) { return gpu.copy(to, from, size, stream) ? kSuccess : kInvalidValue; });
}
Status cuMemcpy2DAsync_v2(const cuda::Copy2d* copy, Stream stream) {
  return call([&](StandIn& gpu) {
    for (std::size_t y = 0; y < copy->rows; ++y) {
      auto* to = const_cast<std::byte*>(row_of(copy->to, y));
      if (!gpu.copy(to, row_of(copy->from, y), copy->row_bytes, stream)) return kInvalidValue;
    }
    return kSuccess;
  });
}
Status cuMemsetD8Async(void* data, unsigned char value, std::size_t size, Stream stream) {
  return call([&](StandIn& gpu) { gpu.enqueue(stream, [=] { std::memset(data, value, size); }); });
}

Status cuStreamCreate(Stream* stream, unsigned) {
  static std::uintptr_t count = 0;
  return call([&](StandIn&) { *stream = reinterpret_cast<Stream>(++count << 8); });
}
Status cuStreamDestroy_v2(Stream stream) {
  return surely([&](StandIn& gpu) { gpu.queue(stream).run_all(); });
}
Status cuStreamSynchronize(Stream stream) {
  return call([&](StandIn& gpu) {
    require_no_capture();
    gpu.log("wait", stream);
    gpu.queue(stream).run_all();
  });
}
Status cuStreamGetId(Stream stream, std::uint64_t* id) {
  return call([&](StandIn&) { *id = reinterpret_cast<std::uintptr_t>(stream); });
}

Status cuEventCreate(Event** event, unsigned) {
  return call([&](StandIn&) { *event = new Event; });
}
Status cuEventDestroy_v2(Event* event) {
  return surely([&](StandIn& gpu) {
    if (!gpu.queue(event->stream).has_reached(event->mark))
      gpu.queue(event->stream).run_until(event->mark);
    delete event;
  });
}
Status cuEventRecord(Event* event, Stream stream) {
  return call([&](StandIn& gpu) {
    gpu.enqueue(stream, [event] { event->time = std::chrono::steady_clock::now(); });
    *event = {stream, gpu.queue(stream).mark()};
  });
}
Status cuEventQuery(const Event* event) {
  return call([&](StandIn& gpu) {
    require_no_capture();
    return gpu.queue(event->stream).has_reached(event->mark) ? kSuccess : cuda::kNotReady;
  });
}
Status cuEventSynchronize(const Event* event) {
  return call([&](StandIn& gpu) { gpu.queue(event->stream).run_until(event->mark); });
}
Status cuEventElapsedTime(float* elapsed, const Event* start, const Event* stop) {
  return give(elapsed, std::chrono::duration<float, std::milli>(stop->time - start->time).count());
}

Status cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return kSuccess;
}
/// Every capture is global, the strictest kind.
Status cuStreamBeginCapture_v2(Stream stream, int) {
  return call([&](StandIn& gpu) {
    gpu.queue(stream).capture.emplace();
    ++captures;
    ++own_captures;
  });
}
Status cuStreamEndCapture(Stream stream, Captured** graph) {
  return call([&](StandIn& gpu) {
    *graph = new Captured(std::exchange(gpu.queue(stream).capture, {}).value());
    --captures;
    --own_captures;
  });
}
Status cuStreamGetCaptureInfo_v2(Stream stream, cuda::CaptureStatus* status, void*,
                                 Captured** graph) {
  return call([&](StandIn& gpu) {
    std::optional<Captured>& capture = gpu.queue(stream).capture;
    *status = capture ? cuda::CaptureStatus::active : cuda::CaptureStatus::none;
    if (capture) *graph = &*capture;
  });
}

using UserObject = std::shared_ptr<void>;

Status cuUserObjectCreate(UserObject** object, void* data, void (*destroy)(void*)) {
  return call([&](StandIn&) { *object = new UserObject(data, destroy); });
}
Status cuUserObjectRelease(UserObject* object) {
  delete object;
  return kSuccess;
}
Status cuGraphRetainUserObject(Captured* graph, UserObject* object) {
  return call([&](StandIn&) {
    graph->user_objects.push_back(*object);
    delete object;
  });
}
Status cuGraphInstantiateWithFlags(Captured** runnable, const Captured* graph, std::uint64_t) {
  return give(runnable, new Captured(*graph));
}
Status cuGraphLaunch(const Captured* graph, Stream stream) {
  return call([&](StandIn& gpu) {
    gpu.enqueue(stream, [launched = *graph] {
      for (const Work& work : launched.work) work();
    });
  });
}
Status cuGraphDestroy(Captured* graph) {
  delete graph;
  return kSuccess;
}
Status cuGraphExecDestroy(Captured* runnable) { return cuGraphDestroy(runnable); }

// A "cubin" is the kernel's text.
int nvrtcVersion(int* major, int* minor) { return give(major, 13) + give(minor, 99); }
const char* nvrtcGetErrorString(int) { return "a fault of the stand-in"; }
int nvrtcGetNumSupportedArchs(int* count) { return give(count, 1); }
int nvrtcGetSupportedArchs(int* architectures) { return give(architectures, 86); }
int nvrtcCreateProgram(std::string** program, const char* text) {
  return give(program, new std::string(text));
}
int nvrtcDestroyProgram(std::string** program) {
  delete *program;
  return 0;
}
int nvrtcCompileProgram(std::string*) { return 0; }
int nvrtcGetCUBINSize(const std::string* program, std::size_t* size) {
  return give(size, program->size());
}
int nvrtcGetCUBIN(const std::string* program, char* bytes) {
  program->copy(bytes, program->size());
  return 0;
}
int nvrtcGetProgramLogSize() { return kInvalidValue; }
int nvrtcGetProgramLog() { return kInvalidValue; }
int nvrtcGetPTXSize() { return kInvalidValue; }
int nvrtcGetPTX() { return kInvalidValue; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace pixfuse::test
