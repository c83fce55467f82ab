#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "pixfuse/options.hpp"
#include "pixfuse/video.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {

/// What `live` is asked to do.
struct LiveRequest {
  std::string pipeline;
  std::vector<std::string> settings;
  std::string source;
  VideoReadOptions reading;
  std::string record;
  std::string save;
  bool no_window = false;
  std::int64_t frames = std::numeric_limits<std::int64_t>::max();
  PrintStyle style;
  Options options;
};

/// Runs until the source or the user ends it. A recording is finished even if the source fails.
void run_live(const LiveRequest& request);

}  // namespace pixfuse::cli
