#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <string>

namespace pixfuse::cli {

/// The rest of a stream, as bytes. It stops early once it has more than `limit`.
std::string read_all(std::FILE* stream,
                     std::size_t limit = std::numeric_limits<std::size_t>::max());

/// A file of UTF-8, or of UTF-16 with its byte-order mark, as UTF-8 with plain spaces, minus signs
/// and line ends. Errors do not name the file.
std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace pixfuse::cli
