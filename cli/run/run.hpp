#pragma once

#include "run/gpu_batches.hpp"
#include "run/request.hpp"
#include "status.hpp"

namespace pixfuse::cli {

/// `tuning` is for `--decode gpu`. A GPU that the request names replaces its device.
Status run(const RunRequest& request, BatchTuning tuning = {});

}  // namespace pixfuse::cli
