// Gives a launch the addresses and the numbers of one run.
#pragma once

#include <cstdint>

#include "cuda/cuda.hpp"

namespace pixfuse::cuda {

/// A grid's limit in y and z.
inline constexpr std::int64_t kLongestGridSide = 65'535;
/// A batch runs in parts that need about this much scratch memory.
inline constexpr std::int64_t kScratchBytes = std::int64_t{256} << 20;

/// The launch's own, unless its results may have any size.
Extent extent_of(const Launch& launch, const CheckedCall& job);

/// Whether the job has a use for the launch.
bool needs(const CheckedCall& job, const Launch& launch);

/// Whether each operand is one frame, which serves them all.
bool shares_operands(const CheckedCall& job);

/// Some frames of a job, from `first_frame` on, and the memory that they have between launches.
struct Binding {
  const Program& program;
  const CheckedCall& job;
  std::int64_t first_frame = 0;
  std::byte* scratch = nullptr;
  std::byte* zeroed = nullptr;

  /// Writes all of the launch's arguments. `layer` is where the first frame lies along the grid's
  /// z.
  void write_arguments(const Launch& launch, const std::byte* tables, std::int64_t layer,
                       std::byte* arguments) const;

  /// For `count` frames, with several grids if they are tall.
  void enqueue(Gpu& gpu, const Kernel& kernel, const Launch& launch, const std::byte* tables,
               std::int64_t count) const;
};

/// Stream-ordered memory, or none for 0 bytes. `allocator` is the caller's, or null.
Memory scratch_memory(Gpu& gpu, std::int64_t bytes, Stream stream, const GpuAllocator* allocator);

}  // namespace pixfuse::cuda
