#pragma once

#include <cstdint>

#include "pixfuse/options.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// Starting CUDA, and compiling or loading a pipeline's kernels.
inline constexpr double kGpuStartSeconds = 0.8;

/// For one call on host memory, once each device is ready.
struct Estimate {
  double cpu_seconds;
  double gpu_seconds;
};

Estimate estimate_for(const Graph& graph, std::int64_t frames, int threads);

/// Throws if it is negative.
int checked_threads(int threads);

/// The device that the options name, or what `auto` means for frames in host memory. It starts CUDA
/// only if a GPU would be chosen, and then opens that GPU.
Device device_for(const Graph& graph, std::int64_t frames, const Options& options);
/// The same, if every usable GPU can be opened. It opens none.
Device likely_device_for(const Graph& graph, std::int64_t frames, const Options& options);

/// The first GPU that can be opened, starting with the preferred one, or else the CPU. One that is
/// full, or that another process holds exclusively, cannot.
Device fastest_device();

}  // namespace pixfuse
