#include "name_list.hpp"

#include <algorithm>
#include <filesystem>

#include "pixfuse/internal/inputs.hpp"
#include "status.hpp"
#include "text_file.hpp"

namespace pixfuse::cli {
namespace {

using namespace std::string_view_literals;

/// Linux opens no longer path.
constexpr std::size_t kMaxNameBytes = 4096;
constexpr std::size_t kListBlockBytes = 1 << 16;
/// About what a job holds for each input, besides its name.
constexpr std::int64_t kInputBytes = 128;
/// A list may take what `--max-memory` allows, within these.
constexpr std::int64_t kLeastListBytes = 64 << 20;
constexpr std::int64_t kMostListBytes = std::int64_t{2} << 30;

[[noreturn]] void fail_long_name() {
  throw Error(Category::limit, "it has a line over the limit of " + std::to_string(kMaxNameBytes) +
                                   " bytes, so it is no list of files");
}

/// Each block is judged as it comes, since a pipe or a device may never end.
std::string read_list_bytes(std::FILE* stream, std::int64_t limit) {
  std::string bytes;
  std::int64_t needed = 0;
  while (std::feof(stream) == 0) {
    const std::string block = read_bytes(stream, kListBlockBytes);
    bytes += block;
    const std::string_view ends = is_utf16(bytes) ? "\r\n"sv : "\r\n\0"sv;
    const auto names =
        std::ranges::count_if(block, [&](char c) { return ends.find(c) != ends.npos; });
    if (block.size() == kListBlockBytes && names == 0) fail_long_name();
    if (block.size() == kListBlockBytes && names == std::ssize(block)) {
      throw Error(Category::file, "it has only empty names for 64 KiB, so it is no list of files");
    }
    if ((needed += std::ssize(block) + names * kInputBytes) > limit) {
      throw Error(Category::limit, "its names need over " + std::to_string(limit >> 20) +
                                       " MiB of memory; split the list");
    }
  }
  return bytes;
}

/// Editors and spreadsheets leave spaces around a name. They stay only if a file has them.
std::string_view without_stray_spaces(std::string_view line) {
  std::string_view name = line.substr(0, line.find_last_not_of(" \t") + 1);
  name.remove_prefix(std::min(name.find_first_not_of(" \t"), name.size()));
  std::error_code ignored;
  const bool is_meant = name != line && exists(std::filesystem::symlink_status(line, ignored));
  return is_meant ? line : name;
}

}  // namespace

void read_name_list(const std::string& list, std::int64_t max_memory,
                    std::vector<std::string>& names) {
  const OpenFile file =
      list == jobs::kStandardStream ? OpenFile(nullptr, std::fclose) : open_for_reading(list);
  std::string bytes = read_list_bytes(file ? file.get() : stdin,
                                      std::clamp(max_memory, kLeastListBytes, kMostListBytes));
  // Names need not be UTF-8, so only a list in UTF-16, as PowerShell writes, is decoded.
  if (is_utf16(bytes)) bytes = from_utf16(std::move(bytes));
  std::string_view text = bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const char end = text.find('\0') != text.npos ? '\0' : text.find('\n') != text.npos ? '\n' : '\r';
  while (!text.empty()) {
    std::string_view name = text.substr(0, text.find(end));
    text.remove_prefix(std::min(name.size() + 1, text.size()));
    if (end != '\0') name = without_stray_spaces(name.substr(0, name.find_last_not_of('\r') + 1));
    if (name.size() > kMaxNameBytes) fail_long_name();
    if (!name.empty()) names.emplace_back(name == jobs::kStandardStream ? "./-" : name);
  }
}

}  // namespace pixfuse::cli
