// Pairs each input of `run` with its output, and refuses a set of them that would lose data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loaded_pipeline.hpp"
#include "run/request.hpp"

namespace pixfuse::cli {

struct Task {
  std::string input;
  std::string output = {};     ///< Empty when only measuring.
  std::string extension = {};  ///< The output's format.
};

/// Creates the output folder, once all else is in order.
std::vector<Task> plan_tasks(const RunRequest& request, const InputList& inputs,
                             const LoadedPipeline& loaded);

}  // namespace pixfuse::cli
