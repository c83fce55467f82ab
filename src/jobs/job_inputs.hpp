// Which inputs of a job are clips, and whether a folder's clips or its images are meant.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pixfuse/internal/inputs.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// As `list_inputs`, with `Input::is_clip` set. A folder gives its clips and its images, unless the
/// options suit only one kind and it has some of those: `--format webp` on a phone's folder must
/// not turn each clip into thousands of files.
/// `paths` are the job's inputs, and `images` its `image_jobs`.
InputList list_job_inputs(const Job& job, const std::vector<std::string>& paths,
                          std::span<const Job> images);

}  // namespace pixfuse::jobs
