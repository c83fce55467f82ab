// How a pipeline meets the pages of a stack.
#pragma once

#include "pixfuse/internal/frame_work.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// The frames of the job's operands that go with the reader's next page. Throws for an operand that
/// does not suit its stack. In a film, operands without axes are left to go frame by frame.
OperandFrames operand_frames(const Job& job, const Reader& reader, bool is_film);

/// Refuses a `channels` step that can only be meant to pick from the reader's pages. The next of
/// those has this format.
void check_channels_step(const Job& job, const Reader& reader, const Format& page);

}  // namespace pixfuse::jobs
