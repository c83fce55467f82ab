#include "core/own_folder.hpp"

#include <dlfcn.h>
#include <link.h>

#include <system_error>

namespace pixfuse {

std::filesystem::path own_folder() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &info, &map, RTLD_DL_LINKMAP);
  // The program's own entry has no name, and `dli_fname` is then only what the caller typed.
  const char* name = map == nullptr ? "" : static_cast<link_map*>(map)->l_name;
  std::error_code error;
  return std::filesystem::canonical(*name == 0 ? "/proc/self/exe" : name, error).parent_path();
}

}  // namespace pixfuse
