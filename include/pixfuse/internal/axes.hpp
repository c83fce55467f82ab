// What is picked from a file, and which axes its frames lie along.
#pragma once

#include <string>

#include "pixfuse/io.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

/// Whether it says more of its pages than their order.
bool has_axes(const Stack& stack);

/// 0 for each axis that the frames of this reader have a place along. It was opened with `options`.
FramePlace axes_of(const Reader& reader, const ReadOptions& options);

/// The same for a file. A pipe, and a file that cannot be read, have none.
FramePlace axes_of(const std::string& input, const ReadOptions& options);

/// The place along these axes.
FramePlace place_along(FramePlace axes, const PagePlace& page);

/// The job's picks and limits, without what it keeps of metadata.
ReadOptions picks_of(const Job& job);
/// The reverse, but for the limits.
void set_picks(Job& job, const ReadOptions& read);

/// Whether the options leave out any part of a file that has several.
bool has_picks(const ReadOptions& options);

/// A clip has one series, level and plane. Refuses a channel or time point, naming the way to it.
void check_picks_of_clip(const std::string& path, const ReadOptions& read);

/// As in `2 channels (0 DAPI, 1 GFP); pick one with --channel, from 0 to 1`.
std::string channels_on_offer(const Stack& stack);
std::string series_on_offer(const Reader& reader);

}  // namespace pixfuse::jobs
