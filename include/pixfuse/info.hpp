// What a file holds, from its headers alone: what `pixfuse info` prints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/io.hpp"

namespace pixfuse {

/// All but the stack and the levels is that of its first page.
struct SeriesInfo {
  Stack stack;
  /// As it is read: upright. Its `no_data` is what the file states, even if no sample has it.
  Format format;
  /// Empty if there is none, and for floats, of which only the samples tell whether they have one.
  std::optional<float> white = {};
  std::vector<Size> smaller_levels = {};  ///< As `Series::smaller_levels`.
  std::optional<Resolution> resolution = {};
  std::optional<std::string> profile_name = {};  ///< Empty if there is no profile.
  Microscopy microscopy = {};
  /// Those of `EXIF`, `XMP`, `IPTC`, `comments` and `location` that it has; `tags` for a TIFF
  /// that names its software or the like, but has no EXIF. A clip's are not listed.
  std::vector<std::string> metadata = {};
};

/// `i8`, `i16`, `i32` or `u32`; empty for `none`.
constexpr std::string_view name_of(Integers integers) {
  constexpr std::string_view kNames[] = {"", "i8", "i16", "i32", "u32"};
  return kNames[static_cast<int>(integers)];
}

struct FileInfo {
  std::string_view format_name;  ///< As `FileType::name`.
  /// At least one. That of a clip has its frames as time points, or one if their number is unknown.
  std::vector<SeriesInfo> series = {};
  /// Of all series, or the frames that a clip says it has, if it does.
  std::optional<std::int64_t> pages = {};
  std::optional<double> fps = {};  ///< Empty unless it is a clip.
  std::vector<std::string> notes = {};
};

/// Describes an image file or a clip; `-` is standard input. Of the options, `layout`, `orient`,
/// `palette` and `formats` apply. No image is too large for it: `max_memory` bounds only the
/// metadata, a pipe's content, and a clip's decoder.
FileInfo info(const std::filesystem::path& path, const ReadOptions& options = {});
/// For the bytes of an image file.
FileInfo info(std::span<const std::byte> bytes, const ReadOptions& options = {});

}  // namespace pixfuse
