#include "io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/fail.hpp"

namespace pixfuse::io {
namespace {

constexpr std::int64_t kLongestHeader = 1 << 20;
constexpr std::int64_t kWrittenHeaderBytes = 128;  // as NumPy's own
constexpr std::string_view kQuotes = "'\"";

[[noreturn]] void fail_damaged(std::string_view key) {
  fail(Category::file, "cannot decode the NPY: its header has no valid '", key, "'");
}

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// The rest of the literal, from the value of `key` on.
std::string_view from_value(std::string_view literal, std::string_view key) {
  const std::size_t colon = literal.find(':', literal.find(key));
  if (colon == literal.npos) fail_damaged(key);
  literal.remove_prefix(colon + 1);
  skip(literal, " ");
  return literal;
}

std::string parse_type(std::string_view text) {
  if (text.starts_with('[')) fail(Category::unsupported, "an array of records is not an image");
  const std::size_t end = text.find_first_of(kQuotes, 1);
  if (text.find_first_of(kQuotes) != 0 || end == text.npos || end > 16) fail_damaged("descr");
  return std::string(text.substr(1, end - 1));
}

bool parse_order(std::string_view text) {
  if (!text.starts_with("True") && !text.starts_with("False")) fail_damaged("fortran_order");
  return text.starts_with("True");
}

std::vector<std::int64_t> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) fail_damaged("shape");
  std::vector<std::int64_t> shape;
  for (skip(text, "( "); !text.starts_with(')'); skip(text, "L, ")) {  // Python 2 wrote 480L
    std::int64_t length = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
    if (error != std::errc() || length < 0) fail_damaged("shape");
    shape.push_back(length);
    text.remove_prefix(end - text.data());
  }
  return shape;
}

}  // namespace

NpyHeader read_npy_header(Source& source) {
  std::array<std::uint8_t, kNpySignature.size() + 2> start{};
  source.read(start.data(), start.size());
  const int version = start[kNpySignature.size()];
  if (version < 1 || version > 3) {
    fail(Category::unsupported, "version ", version, " of the NPY format is not supported");
  }
  std::array<std::uint8_t, 4> digits{};
  source.read(digits.data(), version == 1 ? 2 : 4);
  std::int64_t length = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) length = length << 8 | *digit;
  if (length > kLongestHeader) fail_damaged("length");

  std::string literal(length, '\0');
  source.read(literal.data(), length);
  return {parse_type(from_value(literal, "descr")),
          parse_order(from_value(literal, "fortran_order")),
          parse_shape(from_value(literal, "shape"))};
}

std::string npy_header_bytes(const NpyHeader& header) {
  std::string literal = concat("{'descr': '", header.type,
                               "', 'fortran_order': ", header.fortran_order ? "True" : "False",
                               ", 'shape': ", shape_text(header.shape), ", }");
  constexpr std::int64_t kLength = kWrittenHeaderBytes - std::ssize(kNpySignature) - 4;
  expect(std::ssize(literal) < kLength, "an array's shape to fit its header");
  literal.resize(kLength - 1, ' ');
  return concat(kNpySignature, '\1', '\0', static_cast<char>(kLength), '\0', literal, '\n');
}

std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += concat(text.empty() ? "" : ", ", length);
  return concat('(', text, shape.size() == 1 ? ",)" : ")");
}

}  // namespace pixfuse::io
