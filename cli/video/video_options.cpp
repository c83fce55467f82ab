#include "video/video_options.hpp"

#include <algorithm>

#include "shared_flags.hpp"

namespace pixfuse::cli {

void add_fps_flag(Flags& flags, double& fps, const std::string& help) {
  flags.value("--fps", "RATE", help, [&fps](const std::string& text) {
    const std::size_t slash = text.find('/');
    const double frames = real_number(text.substr(0, slash)).value_or(0);
    const double seconds = slash == text.npos ? 1 : real_number(text.substr(slash + 1)).value_or(0);
    if (frames <= 0 || seconds <= 0) {
      refuse("--fps takes frames a second, as 25 or 30000/1001, not '" + text + "'");
    }
    fps = frames / seconds;
  });
}

void add_camera_mode_flags(Flags& flags, VideoReadOptions& options) {
  flags.value("--size", "WxH", "Of a camera or test", [&options](const std::string& text) {
    Format size;
    parse_size("--size", text, size);
    options.width = size.width;
    options.height = size.height;
  });
  add_fps_flag(flags, options.fps, "Frames a second of a camera or test");
}

}  // namespace pixfuse::cli
