#include "io/png/text_chunks.hpp"

#include <bit>
#include <charconv>

#include "core/fail.hpp"
#include "io/png/compressed.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// Takes a text that ends in a zero, or at the end, off the front.
std::string_view take_terminated(std::string_view& data) {
  const std::string_view text = data.substr(0, data.find('\0'));
  data = skip(data, text.size() + 1);
  return text;
}

/// Whether it has characters beyond ASCII, and all are shaped as in UTF-8.
bool needs_unicode(std::string_view text) {
  int awaited = 0;
  bool is_ascii = true;
  for (const unsigned char c : text) {
    const int ones = std::countl_one(c);
    if ((ones == 1) != (awaited > 0) || ones > 4) return false;
    awaited = ones > 1 ? ones - 1 : awaited - ones;
    is_ascii = is_ascii && ones == 0;
  }
  return awaited == 0 && !is_ascii;
}

}  // namespace

std::optional<PngText> parse_text_chunk(
    std::string_view name, std::string_view data,
    const std::function<std::optional<std::string>(std::string_view)>& unpack) {
  PngText found{std::string(take_terminated(data)), ""};
  const bool is_packed = name == "zTXt" || (name == "iTXt" && data.starts_with('\1'));
  if (name == "zTXt") data = skip(data, 1);
  if (name == "iTXt") {
    data = skip(data, 2);
    found.has_language = !take_terminated(data).empty();
    found.has_language |= !take_terminated(data).empty();  // the keyword in that language
  }
  std::optional<std::string> text = is_packed ? unpack(data) : std::string(data);
  if (!text) return std::nullopt;
  found.text = std::move(*text);
  return found;
}

Block unicode_chunk(std::string_view keyword, std::string_view text) {
  return {"iTXt", concat(keyword, std::string(5, '\0'), text.substr(0, text.find('\0')))};
}

Block text_chunk(std::string_view keyword, std::string_view text) {
  std::string plain(text.substr(0, text.find_last_not_of('\0') + 1));
  std::ranges::replace(plain, '\0', ' ');
  return needs_unicode(plain) ? unicode_chunk(keyword, plain)
                              : Block{"tEXt", concat(keyword, '\0', plain)};
}

std::optional<std::string> parse_raw_profile(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text = skip(text, text.find('\n', 1));  // the line of the type
  text = skip(text, text.find_first_not_of(kBlanks));
  text = skip(text, text.find_first_of(kBlanks));  // the number, which the digits show too
  std::string digits(text);
  std::erase_if(digits, [&](char c) { return c == '\0' || kBlanks.find(c) != kBlanks.npos; });
  std::string bytes;
  for (std::size_t at = 0; at + 2 <= digits.size(); at += 2) {
    unsigned value = 0;
    const char* pair = digits.data() + at;
    if (std::from_chars(pair, pair + 2, value, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(value);
  }
  return bytes;
}

Block raw_profile_chunk(std::string_view type, std::string_view bytes) {
  constexpr std::size_t kBytesInLine = 36;
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::string count = concat(bytes.size());
  std::string text = concat('\n', type, '\n', skip("        ", count.size()), count);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i % kBytesInLine == 0) text += '\n';
    text += {kDigits[bytes[i] >> 4 & 15], kDigits[bytes[i] & 15]};
  }
  return {"zTXt", concat(kRawProfile, type, '\0', '\0', deflated(text + '\n'))};
}

}  // namespace pixfuse::io
