// `pixfuse devices`: what was found and, for a missing GPU, why.
#include <iomanip>
#include <iostream>

#include "commands.hpp"

namespace pixfuse::cli {

Status devices_command() {
  for (const DeviceInfo& info : devices()) {
    std::cout << std::left << std::setw(9) << to_string(info.device)
              << (info.usable ? "" : "not usable: ") << info.description << '\n';
  }
  return Status::done;
}

}  // namespace pixfuse::cli
