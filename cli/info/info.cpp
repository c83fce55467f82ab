// `pixfuse info`: says what files hold, without decoding them.
#include "pixfuse/info.hpp"

#include <algorithm>
#include <iostream>
#include <memory>
#include <utility>

#include "commands.hpp"
#include "info/report.hpp"
#include "input_arguments.hpp"
#include "pixfuse/memory.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {
namespace {

struct InfoRequest {
  InputArguments inputs;
  ReadOptions read;
  bool json = false;
};

Status describe(InfoRequest& request) {
  request.read.max_memory = default_max_memory();
  const auto wanted = [](const std::filesystem::path& path) {
    return jobs::seems_an_image(path) || jobs::seems_a_clip(path);
  };
  Status status = Status::done;
  const jobs::InputList inputs =
      list_images(request.inputs, {wanted}, request.read.max_memory, status);
  bool is_first = true;
  for (const jobs::Input& input : inputs.files) {
    try {
      const FileInfo file = info(input.path, request.read);
      if (request.json) {
        std::cout << info_json(input.path, file).text() << '\n';
      } else {
        std::cout << (std::exchange(is_first, false) ? "" : "\n") << info_text(input.path, file);
      }
    } catch (const Error& error) {
      status = std::max(status, report(error));
    }
    if (!std::cout) break;
  }
  return status;
}

}  // namespace

Action info_command(Flags& flags) {
  const auto request = std::make_shared<InfoRequest>();
  add_input_flags(flags, request->inputs, "Images, clips or folders; - is standard input");
  flags.toggle("--json", request->json, "Print one JSON object for each file");
  add_layout_flag(flags, request->read.layout);
  add_orient_flag(flags, request->read.orient);
  flags.footer(
      "Other commands pick from what it lists: --series, --level, --channel, --plane and "
      "--time.\n\n"
      "Example:\n"
      "  pixfuse info slide.ome.tif");
  return [request] { return describe(*request); };
}

}  // namespace pixfuse::cli
