// What it takes for a result to replace its own input.
#pragma once

#include <string>
#include <vector>

#include "jobs/context.hpp"

namespace pixfuse::jobs {

/// Removes the tasks in place that a folder's links lead to, if their files lie outside it or are
/// inputs anyway. Counts them, and calls `note` for each of the first kind.
std::size_t pass_over_links(Tasks& tasks, const std::function<void(const std::string&)>& note);

/// Fixes which file is the original, before it is read. Throws if it must not be replaced, or if
/// another run has replaced it since the job was planned.
void take_original(Output& output, const Job& job);

/// The extension that keeps the source's format.
std::string extension_in_place(Source& source);

/// What the source holds that its replacement would not. It decodes nothing.
std::vector<std::string> losses_of(Source& source, const Job& job);

/// For a dry run: what only the frames of a lossless clip can show. It reads the source through.
std::optional<std::string> frame_loss_of(Source& source, const Job& job);

/// Unless the job allows loss, throws for any. Otherwise gives a note, if one is due.
std::optional<std::string> judge_losses(const std::vector<std::string>& losses, const Job& job);

}  // namespace pixfuse::jobs
