#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "flags.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/options.hpp"

namespace pixfuse::cli {

/// A pipeline on frames that are only described, for `explain` and `bench`.
struct Workload {
  std::string pipeline;
  std::vector<std::string> settings;
  Format input{.width = 3840, .height = 2160, .channels = 3};
  std::int64_t frames = 1;
  bool json = false;
  Options options;
};

void add_workload_flags(Flags& flags, Workload& workload);

}  // namespace pixfuse::cli
