#include "cuda/driver/driver_gpu.hpp"

#include <array>
#include <map>
#include <memory>

#include "core/fail.hpp"
#include "cuda/jit/compiler.hpp"

namespace pixfuse::cuda {
namespace {

/// Scratch memory up to this much stays with the pool between calls.
constexpr std::uint64_t kKeptScratchBytes = std::uint64_t{1} << 30;
/// Released images stay too, up to this share of the device.
constexpr int kMemoryPerSpareByte = 32;
/// A wait is a noticeable part of a call on a small image, so several of those share one.
constexpr std::int64_t kSmallImageBytes = 8 << 20;
constexpr std::int64_t kSmallImagesPerWait = 8;

int device_handle(int index) {
  if (const int count = gpu_count(); index < 0 || index >= count) {
    fail(Category::device, "there is no cuda:", index, "; this machine has ", count,
         count == 1 ? " GPU" : " GPUs", ", counted from 0");
  }
  int device = 0;
  check(driver().device_get(&device, index), "find the GPU");
  return device;
}

int supported_capability(const GpuProperties& properties) {
  if (properties.capability < kOldestCapability) {
    fail(Category::device, properties.name, " is sm_", properties.capability, "; pixfuse needs sm_",
         kOldestCapability, " or later");
  }
  return properties.capability;
}

/// `cuMemFree` first waits for the work on every stream.
void free_when_idle(const std::vector<void*>& blocks) {
  for (void* block : blocks) driver().free(block);
}

struct AddressInfo {
  MemoryType type = MemoryType::unknown;
  int gpu = -1;
};

AddressInfo look_up(const void* address) {
  AddressInfo info;
  const std::array attributes{kPointerMemoryType, kPointerDeviceOrdinal};
  std::array<void*, 2> results{&info.type, &info.gpu};
  check(driver().pointer_attributes(attributes.size(), attributes.data(), results.data(), address),
        "look up an address");
  return info;
}

}  // namespace

int gpu_count() {
  int count = 0;
  check(driver().device_count(&count), "count the GPUs");
  return count;
}

GpuProperties gpu_properties(int index) {
  const int device = device_handle(index);
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  std::size_t memory = 0;
  const char* action = "describe the GPU";
  check(driver().device_name(name.data(), name.size() - 1, device), action);
  check(driver().device_attribute(&major, kAttributeCapabilityMajor, device), action);
  check(driver().device_attribute(&minor, kAttributeCapabilityMinor, device), action);
  check(driver().device_memory(&memory, device), action);
  return {name.data(), 10 * major + minor, static_cast<std::int64_t>(memory)};
}

int current_gpu() {
  int device = 0;
  return driver().context_device(&device) == kSuccess ? device : 0;
}

std::optional<int> gpu_holding(const void* address) {
  const auto [type, gpu] = look_up(address);
  return type == MemoryType::unknown ? std::nullopt : std::optional(gpu);
}

DriverGpu& DriverGpu::get(int index) {
  static auto& mutex = *new std::mutex;
  static auto& gpus = *new std::map<int, DriverGpu*>;
  driver();  // refuses a forked child before it can meet a lock that its parent held
  const std::lock_guard lock(mutex);
  if (!gpus.contains(index)) {
    const CaptureModeScope mode(CaptureMode::relaxed);
    gpus.emplace(index, new DriverGpu(index, gpu_properties(index)));
  }
  return *gpus.at(index);
}

DriverGpu::DriverGpu(int index, const GpuProperties& properties)
    : index_(index),
      spare_(properties.memory_bytes / kMemoryPerSpareByte),
      capability_(supported_capability(properties)),
      context_(device_handle(index)) {
  int shared_bytes = 0;
  check(driver().device_attribute(&shared_bytes, kAttributeSharedPerMultiprocessor,
                                  device_handle(index)),
        "describe the GPU");
  shared_limits_ = SharedLimits::of_multiprocessor(shared_bytes);

  // A pool of our own, since the settings of the default one belong to the application.
  const Context::Scope scope(context_);
  const PoolProperties pool_properties{.device = index};
  if (driver().pool_create(&pool_, &pool_properties) != kSuccess) {
    pool_ = nullptr;
    return;
  }
  std::uint64_t kept = kKeptScratchBytes;
  check(driver().pool_set_attribute(pool_, kPoolReleaseThreshold, &kept), "set up a memory pool");
}

Kernel DriverGpu::load(const KernelSource& source) {
  // The first thread to ask compiles, outside the lock. Others wait for that kernel alone.
  std::unique_lock lock(mutex_);
  auto [entry, is_new] = kernels_.try_emplace(source.text);
  if (is_new) {
    entry->second =
        std::async(std::launch::deferred, [this, source] { return compile_and_load(source); });
  }
  const std::shared_future<Kernel> kernel = entry->second;
  lock.unlock();
  try {
    return kernel.get();
  } catch (...) {
    lock.lock();
    if (is_new) kernels_.erase(source.text);  // so that a later call tries again
    throw;
  }
}

Kernel DriverGpu::compile_and_load(const KernelSource& source) {
  const std::string image = compile_cached(source.text, capability_);
  const Context::Scope scope(context_, CaptureMode::relaxed);
  Handle module = nullptr;
  Kernel kernel{nullptr, source.threads, source.shared_bytes};
  check(driver().module_load(&module, image.c_str()), "load a kernel");
  check(driver().module_function(&kernel.function, module, "pass"), "find a kernel");
  check(driver().function_set_attribute(kernel.function, kFunctionMaxDynamicShared,
                                        source.shared_bytes),
        "give a kernel its shared memory");
  return kernel;
}

template <class Allocate>
void* DriverGpu::allocate_with(std::int64_t bytes, Allocate allocate) {
  const Context::Scope scope(context_);
  void* block = nullptr;
  Status status = allocate(&block);
  if (status == kOutOfMemory) {
    free_when_idle(spare_.take_all());
    constants_.free_released();
    status = allocate(&block);
  }
  if (status != kSuccess) check(status, concat("allocate ", bytes, " bytes"));
  return block;
}

void* DriverGpu::allocate_block(std::int64_t bytes) {
  return allocate_with(bytes, [&](void** into) { return driver().allocate(into, bytes); });
}

/// `cuCtxSynchronize` would spoil a capture on any thread. Freeing a byte waits for the same work,
/// and does not. Another byte is held for good, so that the driver keeps their page mapped.
void DriverGpu::wait_until_idle() {
  const Context::Scope scope(context_);
  if (!page_is_held_) {
    allocate_block(1);
    page_is_held_ = true;
  }
  check(driver().free(allocate_block(1)), "finish its work");
}

Memory DriverGpu::allocate(std::int64_t bytes) {
  driver();  // refuses a forked child before it can meet a lock that its parent held
  void* block = spare_.take(
      bytes, [&] { wait_until_idle(); }, bytes <= kSmallImageBytes ? kSmallImagesPerWait : 1);
  if (block == nullptr) block = allocate_block(bytes);
  return {static_cast<std::byte*>(block), [this, bytes](std::byte* data) {
            context_.try_release([&] { free_when_idle(spare_.keep(data, bytes)); });
          }};
}

Memory DriverGpu::allocate_scratch(std::int64_t bytes, Stream stream) {
  if (pool_ == nullptr) {
    if (!is_capturing(stream)) return allocate(bytes);
    fail(Category::unsupported, "cuda:", index_,
         " has no stream-ordered allocator, so a CUDA graph cannot capture this pipeline");
  }
  void* block = allocate_with(
      bytes, [&](void** into) { return driver().allocate_async(into, bytes, pool_, stream); });
  return {static_cast<std::byte*>(block), [this, stream](std::byte* data) {
            context_.try_release([&] { driver().free_async(data, stream); });
          }};
}

std::shared_ptr<ConstantBuffer> DriverGpu::allocate_constant(std::int64_t bytes) {
  return constants_.make(bytes);
}

void DriverGpu::upload(void* device, const void* host, std::int64_t bytes, Stream stream) {
  const Context::Scope scope(context_);
  check(driver().copy_async(device, host, bytes, stream), "copy to the GPU");
  synchronize(stream);
}

void DriverGpu::download(void* host, const void* device, std::int64_t bytes, Stream stream) {
  const Context::Scope scope(context_);
  check(driver().copy_async(host, device, bytes, stream), "copy from the GPU");
  synchronize(stream);
}

void DriverGpu::zero(void* device, std::int64_t bytes, Stream stream) {
  const Context::Scope scope(context_);
  check(driver().set_async(device, 0, bytes, stream), "clear memory");
}

void DriverGpu::launch(const Kernel& kernel, Grid grid, const void* arguments, Stream stream) {
  const Context::Scope scope(context_);
  check(driver().launch(kernel.function, grid.x, grid.y, grid.z, kernel.threads, 1, 1,
                        kernel.shared_bytes, stream, &arguments, nullptr),
        "launch a kernel");
}

void DriverGpu::synchronize(Stream stream) {
  const Context::Scope scope(context_);
  check(driver().stream_synchronize(stream), "finish its work");
}

bool DriverGpu::is_capturing(Stream stream) const {
  if (stream == nullptr) return false;
  const Context::Scope scope(context_);
  return capturing_graph(stream) != nullptr;
}

void DriverGpu::check_reachable(const void* address, std::string_view what, Stream stream) {
  const auto [type, gpu] = look_up(address);
  // What `cudaMallocAsync` gives during a capture is unknown to the driver until the graph runs.
  if (type == MemoryType::unknown && !is_capturing(stream)) {
    fail(Category::argument, what, " should be on cuda:", index_, ", but is ordinary host memory");
  }
  if (type == MemoryType::device && gpu != index_) {
    fail(Category::argument, what, " should be on cuda:", index_, ", but is on cuda:", gpu);
  }
}

double DriverGpu::milliseconds(const std::function<void()>& enqueue, Stream stream) {
  const Context::Scope scope(context_);
  const char* action = "time its work";
  const auto make_event = [&] {
    Handle event = nullptr;
    check(driver().event_create(&event, 0), action);
    return std::unique_ptr<void, Status (*)(Handle)>(event, driver().event_destroy);
  };
  const auto start = make_event();
  const auto stop = make_event();
  check(driver().event_record(start.get(), stream), action);
  enqueue();
  check(driver().event_record(stop.get(), stream), action);
  check(driver().event_synchronize(stop.get()), action);
  float elapsed = 0;
  check(driver().event_elapsed(&elapsed, start.get(), stop.get()), action);
  return elapsed;
}

}  // namespace pixfuse::cuda
