// The founding jobs with NVIDIA's NPP, as the peer to time beside ours.
#pragma once

#include <optional>
#include <string_view>

#include "gpu_timing.hpp"

namespace pixfuse::bench {

/// For 16 frames of 3840x2160. Nothing for a job that is not a founding one, or without NPP.
std::optional<double> npp_ms(std::string_view job, const Workspace& workspace);

}  // namespace pixfuse::bench
