#pragma once

#include <string>
#include <vector>

#include "flags.hpp"
#include "input_arguments.hpp"
#include "pixfuse/jobs.hpp"
#include "run/output_flags.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {

/// What `run` is asked to do.
struct RunRequest {
  std::string pipeline;
  std::vector<std::string> settings;
  InputArguments inputs;
  OutputFlags outputs;
  ReadOptions read;  ///< Only what the flags of `add_pick_flags` set, and the layout.
  Job job;           ///< All but what those five become.
  PrintStyle style;
  bool quiet = false;
};

void add_run_flags(Flags& flags, RunRequest& request);

}  // namespace pixfuse::cli
