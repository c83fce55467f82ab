// Finding pictures and coordinates in bytes whose layout is unknown.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace pixfuse::io {

struct Extent {
  std::size_t start = 0;
  std::size_t end = 0;
};

/// The first picture file among the bytes, as it is or in Base64. One whose end cannot be told
/// reaches to theirs.
std::optional<Extent> find_picture(std::string_view bytes);

/// Overwrites all that `find_picture` finds. Returns whether there was any.
bool blank_pictures(std::span<char> bytes, char blank = '\0');

/// Whether a part of the bytes looks like the rows of an uncompressed picture.
bool looks_like_pixels(std::string_view bytes);

/// Whether the text has something like `Latitude: 48.85`, or a sentence of a GPS receiver.
bool mentions_coordinates(std::string_view text);

}  // namespace pixfuse::io
