#pragma once

#include <cstdint>

#include "pixfuse/options.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// The device that the options name, or what `auto` means for frames in host memory. It starts CUDA
/// only if a GPU would be chosen.
Device device_for(const Graph& graph, std::int64_t frames, const Options& options);

/// The first usable GPU, or else the CPU.
Device fastest_device();

}  // namespace pixfuse
