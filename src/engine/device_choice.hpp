#pragma once

#include <cstdint>

#include "pixfuse/device.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// What `auto` means for frames in host memory. It starts CUDA only if a GPU would be chosen.
Device device_for_host_work(const Graph& graph, std::int64_t frames, int threads);

/// The first usable GPU, or else the CPU.
Device fastest_device();

}  // namespace pixfuse
