// What each command is asked to do. `arguments.cpp` fills these in, and each command has a file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pixfuse/pixfuse.hpp"
#include "status.hpp"

namespace pixfuse::cli {

struct RunRequest {
  std::string pipeline;
  std::vector<std::string> settings;  ///< Each is `name=NUMBER` or `name=@FILE`.
  std::vector<std::string> inputs;
  std::string output;  ///< A file, a folder, `-`, or empty.
  std::string format;  ///< The extension for outputs that have no name of their own, or empty.
  bool in_place = false;
  bool json = false;
  bool csv = false;
  ArrayLayout layout = ArrayLayout::automatic;
  Options options;
};

/// A pipeline on frames that are only described, for `explain` and `bench`.
struct Workload {
  std::string pipeline;
  std::vector<std::string> settings;
  Format input{.width = 3840, .height = 2160, .channels = 3};
  std::int64_t frames = 1;
  bool json = false;
  Options options;
};

Status run_command(const RunRequest& request);
Status explain_command(const Workload& workload);
Status bench_command(const Workload& workload);
/// With no name, lists them all.
Status steps_command(const std::string& name, bool markdown);
Status devices_command();

}  // namespace pixfuse::cli
