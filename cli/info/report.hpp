// What `info` prints of one file.
#pragma once

#include <string>

#include "json.hpp"
#include "pixfuse/info.hpp"

namespace pixfuse::cli {

/// Lines for people, which leave out what the file does not say.
std::string info_text(const std::string& path, const FileInfo& file);

/// It has the same keys for any file, with `null` for what that does not say.
Json info_json(const std::string& path, const FileInfo& file);

/// Along x and y, in micrometres.
inline std::array<double, 2> pixel_size_of(const Resolution& resolution) {
  constexpr double kMicrometresPerInch = 25'400;
  return {kMicrometresPerInch / resolution.x, kMicrometresPerInch / resolution.y};
}

}  // namespace pixfuse::cli
