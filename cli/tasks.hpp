// Pairs each input of `run` with its output, and refuses a set of them that would lose data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands.hpp"

namespace pixfuse::cli {

/// As an input or output, standard input or output.
inline constexpr std::string_view kStandardStream = "-";

struct Task {
  std::string input;
  std::string output = {};     ///< Empty when measuring.
  std::string extension = {};  ///< The output's format.
};

/// For a pipeline that gives images. Creates the output folder, once all else is in order.
std::vector<Task> image_tasks(const RunRequest& request);

/// For a pipeline that ends in a measurement.
std::vector<Task> measuring_tasks(const RunRequest& request);

}  // namespace pixfuse::cli
