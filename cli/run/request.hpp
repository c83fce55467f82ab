#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "flags.hpp"
#include "inputs.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/options.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {

struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

/// From `first` to before `end`.
struct FrameRange {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
};

/// What `run` is asked to do.
struct RunRequest {
  std::string pipeline;
  std::vector<std::string> settings;
  InputArguments inputs;
  Options options;

  ArrayLayout layout = ArrayLayout::automatic;
  Decoding decoding = Decoding::exact;
  bool orient = true;

  std::string output;  ///< A file, a folder, `-`, or empty.
  std::string format;  ///< The extension for outputs that have no name of their own, or empty.
  std::string save;    ///< As `WriteOptions::parse` or `parse_video_settings` takes it.
  bool keep_exif = false;
  bool in_place = false;

  std::optional<FrameRange> frames;
  double fps = 0;

  bool resume = false;
  bool dry_run = false;
  Shard shard;
  std::optional<std::int64_t> max_memory;

  PrintStyle style;
  bool quiet = false;
};

void add_run_flags(Flags& flags, RunRequest& request);

}  // namespace pixfuse::cli
