// The further JPEGs that belong to the one before them: previews, gain maps, the other eye of an
// MPO. Any other JPEG that follows is the next frame of Motion JPEG.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/window.hpp"

namespace pixfuse::io {

struct Attachments {
  std::vector<std::string_view> contents;  ///< The names of those that are more than previews.
  std::int64_t end = 0;                    ///< Of the last one, or else of the picture itself.
};

/// Of the picture whose start marker lies at `start`. This reads all of its bytes.
Attachments find_attachments(Window& file, std::int64_t start);

}  // namespace pixfuse::io
