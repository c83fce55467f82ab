#pragma once

#include "jobs/gpu_batches.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// `run_job`. With a `tuning`, JPEGs go in such batches, whatever the job says.
JobStatus run(Job job, JobEvents events, const std::optional<BatchTuning>& tuning);

}  // namespace pixfuse::jobs
