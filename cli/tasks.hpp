// Pairs each input of `run` with its output, and refuses a set of them that would lose data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands.hpp"
#include "loaded_pipeline.hpp"

namespace pixfuse::cli {

/// As an input or output, standard input or output.
inline constexpr std::string_view kStandardStream = "-";

struct Task {
  std::string input;
  std::string output = {};     ///< Empty when only measuring.
  std::string extension = {};  ///< The output's format.
};

/// Creates the output folder, once all else is in order.
std::vector<Task> plan_tasks(const RunRequest& request, const LoadedPipeline& loaded);

}  // namespace pixfuse::cli
