// What the CUDA executor needs of a GPU. The driver provides it, and so does the tests' emulator.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/memory.hpp"
#include "cuda/tuning.hpp"
#include "pixfuse/device.hpp"

namespace pixfuse::cuda {

/// The whole text of a kernel named `pass`, and how to launch it.
struct KernelSource {
  std::string text;
  int threads = 0;
  int shared_bytes = 0;
};

/// Stays valid as long as its `Gpu`.
struct Kernel {
  void* function = nullptr;
  int threads = 0;
  int shared_bytes = 0;
};

struct Grid {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

/// Device memory that the host writes once and kernels then read, such as a plan's tables. It may
/// be released at any time: the memory lasts as long as the work and the CUDA graphs that read it.
class ConstantBuffer {
 public:
  ConstantBuffer() = default;
  ConstantBuffer(const ConstantBuffer&) = delete;
  ConstantBuffer& operator=(const ConstantBuffer&) = delete;
  virtual ~ConstantBuffer() = default;

  [[nodiscard]] virtual std::byte* data() const = 0;
  /// Complete on return, though it waits for none of the caller's streams.
  virtual void write(std::span<const std::byte> bytes) = 0;
  /// Comes before each launch that reads it. Any thread may call this.
  virtual void will_be_read_on(Stream stream) = 0;
};

/// Every method may be called from any thread, and throws an `Error` on failure.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  [[nodiscard]] virtual SharedLimits shared_limits() const = 0;

  /// Compiles the kernel, unless that has been done before.
  virtual Kernel load(const KernelSource& source) = 0;

  /// Releasing this memory waits for the work that may still use it.
  virtual Memory allocate(std::int64_t bytes) = 0;
  /// Memory whose allocation and release are both ordered on the stream.
  virtual Memory allocate_scratch(std::int64_t bytes, Stream stream) = 0;
  virtual std::shared_ptr<ConstantBuffer> allocate_constant(std::int64_t bytes) = 0;
  /// Host memory that copies quickly. No copy may be under way when it is released.
  virtual Memory allocate_pinned(std::int64_t bytes) = 0;

  /// Copies between host and device, after the work on the stream. Complete on return.
  virtual void upload(void* device, const void* host, std::int64_t bytes, Stream stream) = 0;
  virtual void download(void* host, const void* device, std::int64_t bytes, Stream stream) = 0;

  // These only enqueue work.
  virtual void zero(void* device, std::int64_t bytes, Stream stream) = 0;
  virtual void launch(const Kernel& kernel, Grid grid, const void* arguments, Stream stream) = 0;
};

}  // namespace pixfuse::cuda
