#include "io/jpeg/attachments.hpp"

#include <optional>

#include "io/big_endian.hpp"
#include "io/jpeg/segments.hpp"
#include "io/metadata/exif.hpp"
#include "io/text.hpp"
#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {
namespace {

constexpr std::string_view kGainMap = "a gain map";
constexpr std::string_view kDepthMap = "a depth map";

/// An entry of the Multi-Picture Format's index.
struct MpfEntry {
  /// The type of picture, in CIPA DC-007's classes.
  enum Class { undefined = 0, preview = 1, multi_frame = 2 };

  int kind = undefined;
  std::int64_t start = 0;
};

/// What the segments before a picture's first scan say.
struct Outline {
  Size size;
  bool has_exif = false;
  bool has_maker_note = false;
  std::vector<MpfEntry> listed;  ///< The pictures after itself.
  /// Whether it says that pictures follow, but not how many.
  bool announces_others = false;
  std::string_view map = {};  ///< The kind of map that it is, or that it announces.
};

/// `data` is a TIFF structure, which lies at `position` in the file.
void read_mpf(std::string_view data, std::int64_t position, Outline& outline) {
  constexpr int kEntriesTag = 0xB002;
  constexpr int kEntryBytes = 16;
  Window window(data);
  const TagReader tags(window);
  const std::optional<TagField> entries =
      find_field(tags.fields(tags.first_directory()), kEntriesTag);
  if (!entries || !tags.holds(*entries)) {
    outline.announces_others = true;
    return;
  }
  for (std::int64_t at = entries->value_at + kEntryBytes; at + kEntryBytes <= entries->end();
       at += kEntryBytes) {
    outline.listed.push_back({static_cast<int>(tags.number_at(at, 4) >> 16 & 0xFF),
                              position + tags.number_at(at + 8, 4)});
  }
}

Outline outline_of(Window& file, std::int64_t start) {
  Outline outline;
  SegmentWalker walker(file, start + 2);
  for (auto segment = walker.next(); segment && segment->marker != marker::kScan;
       segment = walker.next()) {
    const std::string_view data = segment->data(file);
    if (marker::is_frame(segment->marker) && data.size() >= 5) {
      outline.size = {big_endian_at(data, 3, 2), big_endian_at(data, 1, 2)};
    } else if (data.starts_with(kExifPrefix)) {
      outline.has_exif = true;
      outline.has_maker_note |= has_maker_note(bare_exif(data));
    } else if (data.starts_with({"MPF\0", 4})) {
      read_mpf(data.substr(4), segment->data_start() + 4, outline);
    } else if (starts_with_any(data, {kXmpPrefix, "urn:iso:std:iso:ts:21496"})) {
      if (contains_any(data, {"depthData", "\"Depth\"", "depthmap", "DepthMap"}))
        outline.map = kDepthMap;
      if (contains_any(data, {"hdr-gain-map", "hdrgm:", "GainMap", "ts:21496"}))
        outline.map = kGainMap;
      outline.announces_others |= !outline.map.empty() || contains(data, "/container/");
    }
  }
  return outline;
}

/// Where a JPEG starts soon after `position`. Some cameras put a short header before a preview.
std::optional<std::int64_t> next_jpeg(Window& file, std::int64_t position) {
  constexpr std::int64_t kLongestHeader = 64;
  const std::int64_t from = std::max(position, file.skip_padding(position) - 1);
  const std::size_t found = file.at(from, kLongestHeader).find("\xD8\xFF", 1);
  if (found == std::string_view::npos) return std::nullopt;
  return from + static_cast<std::int64_t>(found) - 1;
}

bool is_smaller(Size a, Size b) { return a.width < b.width && a.height < b.height; }

}  // namespace

Attachments find_attachments(Window& file, std::int64_t start) {
  Attachments found{.contents = {}, .end = SegmentWalker(file, start + 2).finish()};
  if (file.skip_padding(found.end) == file.size()) return found;
  const Outline main = outline_of(file, start);
  for (std::size_t index = 0;; ++index) {
    const bool is_listed = index < main.listed.size();
    std::optional<std::int64_t> next = next_jpeg(file, found.end);
    if (!next && is_listed && main.listed[index].start >= found.end &&
        file.at(main.listed[index].start, 3) == "\xFF\xD8\xFF") {
      constexpr std::int64_t kLongestFiller = 4096;
      next = main.listed[index].start;
      if (*next - file.skip_padding(found.end) > kLongestFiller ||
          contains(file.at(found.end, *next - found.end), "ftyp"))
        found.contents.emplace_back("data between the pictures");
    }
    if (!next) return found;
    const Outline other = outline_of(file, *next);
    const bool is_lesser = !other.has_exif && is_smaller(other.size, main.size);
    const bool is_announced = main.announces_others && main.listed.empty();
    if (!is_listed && !is_announced && !(is_lesser && (main.has_exif || !other.map.empty())))
      return found;

    const int kind = is_listed ? main.listed[index].kind : MpfEntry::undefined;
    const std::string_view map = other.map.empty() ? main.map : other.map;
    const bool is_preview = kind == MpfEntry::preview ||
                            (!is_listed && !is_announced && main.has_maker_note && map.empty());
    if (kind == MpfEntry::multi_frame) {
      found.contents.emplace_back("the other pictures of an MPO");
    } else if (!is_preview || !other.map.empty()) {
      found.contents.push_back(
          !map.empty() ? map : (is_listed ? "the other pictures of an MPO" : "a second picture"));
    }
    found.end = SegmentWalker(file, *next + 2).finish();
  }
}

}  // namespace pixfuse::io
