#pragma once

#include <string>
#include <vector>

#include "flags.hpp"
#include "inputs.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/options.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {

/// What `run` is asked to do.
struct RunRequest {
  std::string pipeline;
  std::vector<std::string> settings;
  InputArguments inputs;
  std::string output;  ///< A file, a folder, `-`, or empty.
  std::string format;  ///< The extension for outputs that have no name of their own, or empty.
  bool in_place = false;
  PrintStyle style;
  ArrayLayout layout = ArrayLayout::automatic;
  Options options;
};

void add_run_flags(Flags& flags, RunRequest& request);

}  // namespace pixfuse::cli
