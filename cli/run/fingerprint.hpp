// Short numbers that stand for text and files. Journals store them and shards are dealt by them, so
// they are the same on every machine, and must stay so.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pixfuse::cli {

using Fingerprint = std::uint64_t;

/// Of a file that cannot be read.
inline constexpr Fingerprint kNoFile = 0;

Fingerprint of_text(std::string_view text);

/// Reads the whole file.
Fingerprint of_content(const std::string& path);

/// The file's size and time of modification.
Fingerprint of_stamp(const std::string& path);

/// Which file the path leads to, its stamp, and its time of change, which no program can set back.
Fingerprint of_source(const std::string& path);

}  // namespace pixfuse::cli
