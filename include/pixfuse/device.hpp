#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own name

namespace pixfuse {

/// A CUDA stream: the same type as `cudaStream_t` and `CUstream`. Null is the default stream.
using Stream = CUstream_st*;

/// Gives scratch memory on a run's GPU, aligned as `cudaMalloc` aligns it, or null if it has none.
/// The memory is released while the work is still enqueued, so its reuse must be ordered on the
/// run's stream, as in the allocators of PyTorch, CuPy and RMM.
using GpuAllocator = std::function<std::shared_ptr<void>(std::int64_t bytes)>;

/// Where work runs, or where memory lies. Every device gives the same bytes.
class Device {
 public:
  enum class Kind { automatic, cpu, cuda, reference };

  /// Device memory stays on its GPU. Host memory goes to a GPU only if that is likely to be faster.
  constexpr Device() noexcept = default;

  static constexpr Device cpu() noexcept { return {Kind::cpu, 0}; }
  /// Never falls back to the CPU.
  static constexpr Device cuda(int index = 0) noexcept { return {Kind::cuda, index}; }
  /// The slow, plain executor that the others are tested against.
  static constexpr Device reference() noexcept { return {Kind::reference, 0}; }
  /// From `auto`, `cpu`, `cuda`, `cuda:N` or `reference`.
  static Device parse(std::string_view name);

  [[nodiscard]] constexpr Kind kind() const noexcept { return kind_; }
  [[nodiscard]] constexpr int index() const noexcept { return index_; }

  bool operator==(const Device&) const = default;

 private:
  constexpr Device(Kind kind, int index) noexcept : kind_(kind), index_(index) {}

  Kind kind_ = Kind::automatic;
  int index_ = 0;
};

/// The name that `Device::parse` takes.
std::string to_string(Device device);

struct DeviceInfo {
  Device device;
  bool usable = false;
  std::string description;  ///< What it is; if it is not usable, why, and what to install.
};

/// The CPU, then each GPU, or else one unusable entry that says why there is none. Starts CUDA.
std::vector<DeviceInfo> devices();

/// The GPU that holds this address. Throws unless it is CUDA's memory. Starts CUDA.
Device gpu_holding(const void* address);

/// Has `auto` try this GPU first, in the whole process, and not the thread's current one. So
/// several processes can each have their own.
void prefer_gpu(int index) noexcept;

}  // namespace pixfuse
