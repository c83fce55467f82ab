// Finds and opens the module.
#include "video/module.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/fail.hpp"
#include "core/own_folder.hpp"

namespace pixfuse::video {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFile = "pixfuse-video.so";
constexpr const char* kVariable = "PIXFUSE_VIDEO_MODULE";

std::string module_path() {
  if (const char* chosen = std::getenv(kVariable); chosen != nullptr && *chosen != 0) return chosen;
  const fs::path own = own_folder();
  for (const fs::path& folder : {own, own / "pixfuse", own / ".." / PIXFUSE_LIBDIR / "pixfuse",
                                 fs::path(PIXFUSE_FULL_LIBDIR) / "pixfuse"}) {
    std::error_code error;
    if (folder.is_absolute() && fs::exists(folder / kFile, error)) return folder / kFile;
  }
  return kFile;  // the loader then tries the run path and the system's folders
}

[[noreturn]] void fail_to_load(std::string_view purpose, const std::string& path) {
  const std::string cause = dlerror();
  // The loader's message starts with the file that it could not load.
  if (!cause.starts_with(path)) {
    fail(Category::unsupported, purpose, " needs a library that is missing (", cause,
         "); install the FFmpeg and SDL2 that pixfuse was built for (", PIXFUSE_FFMPEG_PACKAGES,
         "), or build pixfuse again");
  }
  fail(Category::unsupported, purpose, " needs the video module (", cause,
       "); install FFmpeg's and SDL2's development packages (on Debian or Ubuntu: apt install "
       "pkg-config libavdevice-dev libsdl2-dev) and build pixfuse again, or set ",
       kVariable, " to the module's path");
}

}  // namespace

const Module& load_module(std::string_view purpose) {
  static std::atomic<const Module*> loaded = nullptr;
  if (const Module* known = loaded) return *known;

  const std::string path = module_path();
  // It is never closed: pictures and errors that it made may outlive any owner.
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) fail_to_load(purpose, path);
  auto* entry =
      reinterpret_cast<decltype(&pixfuse_video_module)>(dlsym(handle, "pixfuse_video_module"));
  const Module* found = entry == nullptr ? nullptr : entry(kModuleVersion);
  if (found == nullptr) {
    fail(Category::unsupported, path,
         " is not the video module of this version of pixfuse; build or install the two together");
  }
  loaded = found;
  return *found;
}

}  // namespace pixfuse::video
