// Work on host memory that `auto` has moved to a GPU. The caller asked for none, so the work must
// neither fail because of the GPU nor disturb what else the caller does there.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "engine/runner.hpp"

namespace pixfuse {

inline constexpr std::string_view kGpuIsFull = "the GPU ran out of memory, so the CPU took over";

/// Empty if `device` is no GPU, or cannot take the plan.
std::optional<Runner> try_gpu_runner(const Graph& graph, Device device, int threads,
                                     std::int64_t frames, std::int64_t max_memory);

/// False, after a note, if the GPU is full or has failed. Unless the caller gave a `stream`, the
/// work gets one of its own, so that it neither waits for the default stream nor spoils a capture.
bool try_on_gpu(Device gpu, Stream stream, const std::function<void(std::string_view)>& on_note,
                const std::function<void(Stream)>& work);

}  // namespace pixfuse
