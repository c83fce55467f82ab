#include "text_file.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "status.hpp"

namespace pixfuse::cli {
namespace {

/// What editors and spreadsheets put in place of plain characters.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kPlainForms{{
    {"\uFEFF", ""},
    {"\r\n", "\n"},
    {"\r", "\n"},
    {"\u00A0", " "},
    {"\u2212", "-"},
}};

[[noreturn]] void fail_with_errno() {
  throw Error(Category::file, std::generic_category().message(errno));
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != text.npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

}  // namespace

OpenFile open_for_reading(const std::filesystem::path& path) {
  OpenFile file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail_with_errno();
  return file;
}

std::string read_bytes(std::FILE* stream, std::size_t count) {
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (bytes.size() < count && std::feof(stream) == 0) {
    const std::size_t wanted = std::min(block.size(), count - bytes.size());
    bytes.append(block.data(), std::fread(block.data(), 1, wanted, stream));
    if (std::ferror(stream) != 0) fail_with_errno();
  }
  return bytes;
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail_with_errno();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) throw Error(Category::file, "its UTF-16 is damaged; save it as UTF-8");
  text.resize(text.size() - to_left);
  return text;
}

std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes) {
  std::string text = read_bytes(open_for_reading(path).get(), max_bytes + 1);
  if (text.size() > max_bytes) {
    throw Error(Category::limit,
                "the file is over the limit of " + std::to_string(max_bytes >> 20) + " MiB");
  }
  if (is_utf16(text)) text = from_utf16(text);
  if (text.find('\0') != text.npos) {
    throw Error(Category::file, "this is not a text file; save it as CSV or plain text, in UTF-8");
  }
  for (const auto& [fancy, plain] : kPlainForms) text = replaced(text, fancy, plain);
  return text;
}

}  // namespace pixfuse::cli
