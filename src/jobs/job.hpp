#pragma once

#include "jobs/gpu_batches.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// `run_job`. `tuning` is for `Decoding::gpu`; a GPU that the job names replaces its device.
JobStatus run(Job job, JobEvents events, BatchTuning tuning);

}  // namespace pixfuse::jobs
