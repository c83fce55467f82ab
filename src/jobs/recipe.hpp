#pragma once

#include "jobs/fingerprint.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// Of all that decides an output's bytes, besides its input and its name. Journals store it, so the
/// text that it is made from must stay as it is.
Fingerprint recipe_of(const Job& job);

}  // namespace pixfuse::jobs
