// Which frames of which files make up each sweep, and reading them one at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "focus/axis.hpp"
#include "pixfuse/internal/source.hpp"

namespace pixfuse::cli {

struct SweepRules {
  bool each = false;
  ReadOptions picks;  ///< Only its series, level, channel and plane count.
  std::optional<std::int64_t> time;
  bool along_time = false;  ///< Whether the time points of a single plane are the sweep.
  jobs::SourceOptions source;
};

/// The frames that one file gives to a sweep.
struct SweepPart {
  jobs::InputFile file;
  std::int64_t first = 0;  ///< Pages of an image file; a video is read to its end.
  std::int64_t stride = 1;
  std::int64_t count = 1;
  std::optional<std::int64_t> series = {};  ///< Of those pages, if the file has several.
  std::int64_t level = 0;
  std::optional<ChannelKey> sample = {};  ///< Of each pixel, if that is for the reader to pick.

  /// Those that it is read with.
  [[nodiscard]] jobs::SourceOptions options(jobs::SourceOptions common) const;
};

struct Sweep {
  std::string name;        ///< The file or folder, for people.
  std::string short_name;  ///< For the names of outputs.
  std::vector<SweepPart> parts;
  bool is_channel_picked = false;  ///< Whether its frames have only that of `--channel`.
  bool is_folder = false;  ///< Whether its files were all found in one folder, rather than named.
};

/// One sweep or, with `each`, one for each stack, series, time point, video, and folder of single
/// frames. Refuses a stack whose series, channels or time points would be mixed. Files that are
/// named for their positions on the axis are put in order.
std::vector<Sweep> plan_sweeps(const jobs::InputList& inputs, const SweepRules& rules,
                               const Axis& axis);

struct FrameOrigin {
  const SweepPart* part;
  std::int64_t page;
};

/// Calls `take` with each frame or, in its place, `lose` with the reason why it cannot be read.
/// `device` is the one that will score them.
std::vector<FrameOrigin> read_sweep(const Sweep& sweep, const jobs::SourceOptions& options,
                                    Device device,
                                    const std::function<void(const ConstView&)>& take,
                                    const std::function<void(const Error&)>& lose);

}  // namespace pixfuse::cli
