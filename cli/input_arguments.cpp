#include "input_arguments.hpp"

#include <unistd.h>

#include <algorithm>

#include "name_list.hpp"

namespace pixfuse::cli {

void add_input_flags(Flags& flags, InputArguments& arguments, const std::string& help) {
  flags.positional("INPUT", arguments.paths, help, Flags::Need::optional);
  flags.repeated("--from", "LIST", arguments.lists, "A file that names an input on each line");
}

std::vector<std::string> input_paths(const InputArguments& arguments, std::int64_t max_memory) {
  if (arguments.paths.empty() && arguments.lists.empty()) {
    refuse("INPUT is required: name files or folders, or a list of them with --from");
  }
  const auto uses = std::ranges::count(arguments.paths, jobs::kStandardStream) +
                    std::ranges::count(arguments.lists, jobs::kStandardStream);
  if (uses > 1) refuse("standard input (-) can be read only once");
  if (uses == 1 && isatty(STDIN_FILENO) != 0) {
    refuse("standard input is a terminal; pipe something in, or name a file");
  }
  std::vector<std::string> paths = arguments.paths;
  for (const std::string& list : arguments.lists) {
    try {
      read_name_list(list, max_memory, paths);
    } catch (const Error& error) {
      throw about("--from " + list, error);
    }
  }
  return paths;
}

jobs::InputList list_images(const InputArguments& arguments, const jobs::InputRules& rules,
                            std::int64_t max_memory, Status& status) {
  jobs::InputList inputs = jobs::list_inputs(input_paths(arguments, max_memory), rules);
  inputs.from_folder_or_list = inputs.from_folder_or_list || !arguments.lists.empty();
  for (const Error& error : inputs.failures) status = report(error);
  if (!inputs.passed_over.empty()) complain(jobs::passed_over_text(inputs.passed_over));
  if (inputs.files.empty()) throw Error(Category::file, "there are no images among the inputs");
  return inputs;
}

}  // namespace pixfuse::cli
