// PNG's three chunks of text: tEXt in Latin-1, zTXt the same compressed, and iTXt in UTF-8.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/metadata/native.hpp"

namespace pixfuse::io {

inline constexpr std::string_view kXmpKeyword = "XML:com.adobe.xmp";

struct PngText {
  std::string keyword;
  std::string text;
  bool has_language = false;
};

/// Nothing if the chunk is damaged, or `unpack` gives nothing for its compressed text.
std::optional<PngText> parse_text_chunk(
    std::string_view name, std::string_view data,
    const std::function<std::optional<std::string>(std::string_view)>& unpack);

Block unicode_chunk(std::string_view keyword, std::string_view text);
/// For text whose encoding is unknown: UTF-8 if it can be, and else Latin-1.
Block text_chunk(std::string_view keyword, std::string_view text);

/// ImageMagick's way to hold any bytes as text: their type, their number, and hexadecimal digits.
inline constexpr std::string_view kRawProfile = "Raw profile type ";
std::optional<std::string> parse_raw_profile(std::string_view text);
Block raw_profile_chunk(std::string_view type, std::string_view bytes);

}  // namespace pixfuse::io
