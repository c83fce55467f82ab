// Gives a launch the addresses of one run.
#pragma once

#include <cstdint>

#include "cuda/cuda.hpp"

namespace pixfuse::cuda {

/// A grid's limit in y and z.
inline constexpr std::int64_t kLongestGridSide = 65'535;
/// A batch runs in parts that need about this much scratch memory.
inline constexpr std::int64_t kScratchBytes = std::int64_t{256} << 20;

/// Some frames of a job, from `first_frame` on, and the memory that they have between launches.
struct Binding {
  const Program& program;
  const CheckedCall& job;
  std::int64_t first_frame = 0;
  std::byte* scratch = nullptr;
  std::byte* zeroed = nullptr;

  [[nodiscard]] device::Frames frames(const Launch& launch, const std::byte* tables) const;
};

/// Enqueues a launch on `count` frames, with several grids if it is tall. `sources` is for one that
/// has a place for them.
void enqueue(Gpu& gpu, const Kernel& kernel, const Launch& launch, device::Frames frames,
             std::int64_t count, Stream stream, const device::SourcesData* sources = nullptr);

/// Stream-ordered memory, or none for 0 bytes. `allocator` is the caller's, or null.
Memory scratch_memory(Gpu& gpu, std::int64_t bytes, Stream stream, const GpuAllocator* allocator);

}  // namespace pixfuse::cuda
