// `-o`, `--format` and `--save`, which may each be given for one of the pipeline's outputs.
#pragma once

#include <string>
#include <vector>

#include "flags.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::cli {

/// As they were typed. What they mean depends on the pipeline.
struct OutputFlags {
  std::vector<std::string> paths;
  std::vector<std::string> formats;
  std::vector<std::string> saves;
};

void add_output_flags(Flags& flags, OutputFlags& given);

/// For a job that has its pipeline.
void set_outputs(Job& job, const OutputFlags& given);

}  // namespace pixfuse::cli
