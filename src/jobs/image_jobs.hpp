// A job whose pipeline has several outputs, seen as a job for each image that it writes.
#pragma once

#include <vector>

#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// In the order of the steps. Each has only the steps of its image, and that image's `output`,
/// `format` and `save`. There are none if the job only measures. Refuses names that the
/// pipeline does not have, and images that have nowhere to go.
std::vector<Job> image_jobs(const Job& job);

}  // namespace pixfuse::jobs
