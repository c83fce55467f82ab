#include "io/metadata/sniff.hpp"

#include <cstdlib>

#include "io/big_endian.hpp"
#include "io/jpeg/segments.hpp"
#include "io/little_endian.hpp"
#include "io/text.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {
namespace {

using namespace std::string_view_literals;

/// Of the JPEG whose first segment starts the bytes, or 0. The start marker is not asked for, since
/// some cameras spoil it. Segments that lead straight to a scan do not come about by chance.
std::size_t jpeg_bytes(std::string_view bytes) {
  constexpr int kMostBeforeScan = 64;
  Window window(bytes);
  SegmentWalker walker(window, 0);
  for (int count = 0; count < kMostBeforeScan; ++count) {
    const std::string_view head = window.at(walker.position(), 5);
    if (head.size() < 5 || head[0] != '\xFF' || !marker::has_data(big_endian_at(head, 1, 1))) break;
    if (big_endian_at(head, 1, 1) == marker::kScan) {
      if (big_endian_at(head, 2, 2) != 6 + 2 * big_endian_at(head, 4, 1)) break;
      return walker.finish();
    }
    if (!walker.next()) break;
  }
  return 0;
}

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::size_t base64_bytes(std::string_view text) {
  // Lines may be broken, in XML by a character reference and in JSON by an escape.
  constexpr std::string_view kOthers = "=\r\n&#;\\";
  constexpr std::size_t kShortest = 64;
  const std::size_t count = std::ranges::find_if(text,
                                                 [&](char c) {
                                                   return kBase64Digits.find(c) == text.npos &&
                                                          kOthers.find(c) == text.npos;
                                                 }) -
                            text.begin();
  return count < kShortest ? 0 : count;
}

/// Of the picture file that starts the bytes, or 0. `before` is the byte before them.
std::size_t picture_bytes(std::string_view bytes, char before) {
  if (bytes.size() < 16) return 0;
  const auto stated = [&](std::size_t at) {
    return std::min(std::size_t{little_endian_at(bytes, at, 4)} + at + 4, bytes.size());
  };
  switch (bytes.front()) {
    case '\xFF': return jpeg_bytes(bytes);
    case '\x89':
      if (!bytes.starts_with("\x89PNG\r\n")) return 0;
      return std::min(bytes.find("IEND"), bytes.size() - 8) + 8;
    case 'B': return probe(std::as_bytes(std::span(bytes))).name == "BMP" ? bytes.size() : 0;
    case 'G': return starts_with_any(bytes, {"GIF87a", "GIF89a"}) ? bytes.size() : 0;
    case 'f':
      return starts_with_any(bytes, {"ftyphei", "ftypavi", "ftypmif1", "ftypjp2", "ftypjxl"})
                 ? bytes.size()
                 : 0;
    case 'R':
      if (bytes.starts_with("RIFF") && bytes.substr(8).starts_with("WEBP")) return stated(4);
      [[fallthrough]];
    case '/':
    case 'i':
    case 'S':
    case 'T':
    case 'U':
      if (kBase64Digits.find(before) != kBase64Digits.npos) return 0;  // it is within other data
      // JPEG, PNG, GIF, TIFF in both byte orders, and RIFF.
      return starts_with_any(bytes, {"/9j/", "iVBORw0KGgo", "R0lGOD", "SUkqA", "TU0AK", "UklGR"})
                 ? base64_bytes(bytes)
                 : 0;
    default: return 0;
  }
}

constexpr std::size_t kProbedBytes = 512;

/// The sum of the differences between the first bytes and those that lie `distance` further on.
int roughness(std::string_view bytes, std::size_t distance) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  int sum = 0;
  for (std::size_t i = 0; i < kProbedBytes; ++i) sum += std::abs(first[i] - first[i + distance]);
  return sum;
}

/// In a picture, a sample is much more like those beside and below it than like one half a row
/// away. Tables, text and compressed data are not like that in both directions.
bool starts_with_rows(std::string_view bytes) {
  constexpr std::size_t kShortestRow = 24;
  constexpr std::size_t kLongestRow = 2048;
  constexpr int kLeastContrast = 8 * kProbedBytes;
  constexpr int kMostRoughness = 32 * kProbedBytes;
  constexpr std::size_t kWholePixels = 12;  // of 1, 2, 3 or 4 bytes
  const std::string_view probed = bytes.substr(0, kProbedBytes);
  if (std::ranges::count(probed, '\0') > std::ssize(probed) / 4) return false;
  const int beside = std::min(
      {roughness(bytes, 1), roughness(bytes, 2), roughness(bytes, 3), roughness(bytes, 4)});
  if (beside > kMostRoughness) return false;
  bool has_rows = false;
  for (std::size_t row = kShortestRow; row <= kLongestRow && row + kProbedBytes <= bytes.size();
       ++row) {
    const int below = roughness(bytes, row);
    if (below == 0) return false;  // a table that repeats itself
    const int near = std::max(beside, below);
    if (has_rows || near > kMostRoughness) continue;
    const int far = roughness(bytes, row / 2 / kWholePixels * kWholePixels);
    has_rows = far >= kLeastContrast && 2 * near < far;
  }
  return has_rows;
}

/// Whether a number with a fraction or a degree sign follows, after at most a few separators.
bool starts_with_degrees(std::string_view text) {
  text = text.substr(0, 16);
  text = skip(text, text.find_first_not_of(" \t:=\"'>([+-ns\0"sv));
  const std::size_t digits = text.find_first_not_of("0123456789");
  return digits >= 1 && digits <= 4 &&
         starts_with_any(text.substr(digits), {".", ",", "/", "\xC2\xB0", "\xB0", " deg"});
}

}  // namespace

std::optional<Extent> find_picture(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::size_t count = picture_bytes(bytes.substr(at), at == 0 ? '\0' : bytes[at - 1]);
    if (count == 0) continue;
    const bool has_start_marker = at >= 2 && bytes.substr(at - 1).starts_with("\xD8\xFF");
    return Extent{has_start_marker ? at - 2 : at, at + count};
  }
  return std::nullopt;
}

bool blank_pictures(std::span<char> bytes, char blank) {
  bool found = false;
  while (const std::optional<Extent> picture = find_picture({bytes.data(), bytes.size()})) {
    std::fill(bytes.begin() + picture->start, bytes.begin() + picture->end, blank);
    bytes = bytes.subspan(picture->end);
    found = true;
  }
  return found;
}

bool looks_like_pixels(std::string_view bytes) {
  // Text can be laid out in columns too.
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); };
  if (bytes.size() < 2 * kProbedBytes || std::all_of(bytes.begin() + 8, bytes.end() - 8, is_text))
    return false;
  for (; bytes.size() >= 2 * kProbedBytes; bytes = skip(bytes, 2 * kProbedBytes)) {
    if (starts_with_rows(bytes)) return true;
  }
  return false;
}

bool mentions_coordinates(std::string_view text) {
  if (contains_any(text, {"$GPGGA,", "$GPRMC,", "$GNGGA,", "$GNRMC,"})) return true;
  const std::string lower = lower_case(text);
  for (const std::string_view key : {"latitude", "longitude", "lat", "gps", "gpsposition", "geo"}) {
    for (std::size_t at = lower.find(key); at != lower.npos; at = lower.find(key, at + 1)) {
      const bool is_part_of_word =
          key.size() == 3 && at > 0 && lower[at - 1] >= 'a' && lower[at - 1] <= 'z';
      if (!is_part_of_word && starts_with_degrees(skip(lower, at + key.size()))) return true;
    }
  }
  return false;
}

}  // namespace pixfuse::io
