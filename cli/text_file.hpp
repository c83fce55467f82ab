#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace pixfuse::cli {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

OpenFile open_for_reading(const std::filesystem::path& path);

/// So many of a stream's next bytes, or all that are left.
std::string read_bytes(std::FILE* stream, std::size_t count);

/// By the byte-order mark.
bool is_utf16(std::string_view bytes);
std::string from_utf16(std::string bytes);

/// A file of UTF-8, or of UTF-16 with its byte-order mark, as UTF-8 with plain spaces, minus signs
/// and line ends. Errors do not name the file.
std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace pixfuse::cli
