// `pixfuse devices`: what was found and, for a missing GPU, why.
#include <iomanip>
#include <iostream>

#include "commands.hpp"
#include "pixfuse/device.hpp"
#include "video/camera_list.hpp"

namespace pixfuse::cli {
namespace {

Status print_devices() {
  for (const DeviceInfo& info : devices()) {
    std::cout << std::left << std::setw(9) << to_string(info.device)
              << (info.usable ? "" : "not usable: ") << info.description << '\n';
  }
  print_cameras();
  return Status::done;
}

}  // namespace

Action devices_command(Flags& /*flags*/) { return print_devices; }

}  // namespace pixfuse::cli
