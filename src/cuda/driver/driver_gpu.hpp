// A real GPU, through the driver.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "cuda/driver/bus.hpp"
#include "cuda/driver/constant_pool.hpp"
#include "cuda/driver/context.hpp"
#include "cuda/driver/spare_blocks.hpp"
#include "cuda/gpu.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::cuda {

inline constexpr int kOldestCapability = 75;

struct GpuProperties {
  std::string name;
  int capability = 0;  ///< 90 for sm_90.
  std::int64_t memory_bytes = 0;
};

/// These start the driver, but no context.
int gpu_count();
GpuProperties gpu_properties(int index);
/// The GPU that `cudaSetDevice` last chose on this thread, or else 0.
int current_gpu();
/// The GPU that an address of CUDA's belongs to. Empty for one that the driver does not know.
std::optional<int> gpu_holding(const void* address);

/// Works in the device's primary context, which it shares with the CUDA runtime, and leaves each
/// thread's current context as it found it.
class DriverGpu final : public Gpu {
 public:
  /// The one object for this device. It is never destroyed, so exiting makes no CUDA call.
  static DriverGpu& get(int index);

  [[nodiscard]] SharedLimits shared_limits() const override { return shared_limits_; }
  Kernel load(const KernelSource& source) override;
  Memory allocate(std::int64_t bytes) override;
  Memory allocate_scratch(std::int64_t bytes, Stream stream) override;
  std::shared_ptr<ConstantBuffer> allocate_constant(std::int64_t bytes) override;
  Memory allocate_pinned(std::int64_t bytes) override { return bus_.allocate_pinned(bytes); }
  void upload(void* device, const void* host, std::int64_t bytes, Stream stream) override;
  void download(void* host, const void* device, std::int64_t bytes, Stream stream) override;
  void zero(void* device, std::int64_t bytes, Stream stream) override;
  void launch(const Kernel& kernel, Grid grid, const void* arguments, Stream stream) override;

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] Bus& bus() { return bus_; }
  void synchronize(Stream stream);
  [[nodiscard]] bool is_capturing(Stream stream) const;

  /// Throws unless kernels on this GPU can reach the address. A stray one would spoil the context.
  void check_reachable(const void* address, std::string_view what, Stream stream);

  /// The time that the device takes for the work which `enqueue` puts on the stream.
  double milliseconds(const std::function<void()>& enqueue, Stream stream);

 private:
  DriverGpu(int index, const GpuProperties& properties);
  /// If memory is short, frees the spare blocks and tries again.
  template <class Allocate>
  void* allocate_with(std::int64_t bytes, Allocate allocate);
  void* allocate_block(std::int64_t bytes);
  /// For the work on every stream.
  void wait_until_idle();
  Kernel compile_and_load(const KernelSource& source);

  int index_;
  SpareBlocks spare_;
  int capability_;
  SharedLimits shared_limits_;
  Context context_;
  Bus bus_{context_};
  ConstantPool constants_{context_, bus_,
                          [this](std::int64_t bytes) { return allocate_block(bytes); }};
  std::atomic<bool> page_is_held_ = false;
  Handle pool_ = nullptr;  ///< Null where the device has no stream-ordered allocation.
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_future<Kernel>> kernels_;
};

}  // namespace pixfuse::cuda
