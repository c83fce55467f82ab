// INPUT... and `--from`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "flags.hpp"
#include "pixfuse/internal/inputs.hpp"

namespace pixfuse::cli {

struct InputArguments {
  std::vector<std::string> paths;
  std::vector<std::string> lists;  ///< Files of names, which follow the `paths`.
};

/// `help` says what an input is.
void add_input_flags(Flags& flags, InputArguments& arguments, const std::string& help);

/// The paths, and then the names in the lists. Refuses arguments that name nothing.
std::vector<std::string> input_paths(const InputArguments& arguments, std::int64_t max_memory);

/// For the commands that run no job. Prints what was passed over or could not be listed, and raises
/// `status` for that. Throws if no file is left.
jobs::InputList list_images(const InputArguments& arguments, const jobs::InputRules& rules,
                            std::int64_t max_memory, Status& status);

}  // namespace pixfuse::cli
