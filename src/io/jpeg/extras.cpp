#include "io/jpeg/extras.hpp"

#include <cmath>
#include <map>
#include <set>

#include "io/big_endian.hpp"
#include "io/jpeg/attachments.hpp"
#include "io/jpeg/segments.hpp"
#include "io/metadata/edits.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/photoshop.hpp"
#include "io/metadata/sniff.hpp"
#include "io/metadata/xmp.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kJfifPrefix = "JFIF\0"sv;
constexpr std::string_view kExtensionPrefix = "http://ns.adobe.com/xmp/extension/\0"sv;
constexpr std::string_view kPhotoshopPrefix = "Photoshop 3.0\0"sv;
constexpr std::string_view kProfilePrefix = "ICC_PROFILE\0"sv;
constexpr std::size_t kDigestBytes = 32;
constexpr std::string_view kTrailer = "trailer";

/// A block's name is the byte of its marker.
std::string block_name(int code) { return {static_cast<char>(code)}; }

std::string label_of(int code) {
  return code < marker::kApp0 + 16 ? concat("the marker APP", code - marker::kApp0)
                                   : concat("marker ", code);
}

/// Content that shows the original, or that would contradict the result.
std::string_view content_in(std::string_view data) {
  if (data.starts_with("FLIR\0"sv)) return "a thermal image";
  if (data.starts_with("HDR_RI")) return "JPEG-HDR's ratio image";
  if (data.starts_with("JP") && skip(data, 12).starts_with("jumb"))
    return contains(data, "c2pa") ? "content credentials (C2PA)" : "JUMBF boxes";
  if (data.starts_with("_JPSJPS_")) return "the layout of a stereo pair";
  if (data.starts_with("FPXR\0"sv) && contains(data, "WAVEfmt")) return "a sound recording";
  return {};
}

class SegmentCollector {
 public:
  SegmentCollector(Metadata& metadata, Native& native) : metadata_(metadata), native_(native) {}

  void add(int code, std::string_view data) {
    if (const std::string_view content = content_in(data); !content.empty()) {
      native_.lose(std::string(content));
      lost_.insert(code);
    } else if (code == marker::kComment) {
      metadata_.comments.emplace_back(data);
    } else if (code == marker::kExif && data.starts_with(kExifPrefix)) {
      // Without a header of its own, it carries on the one before.
      if (exif_.empty() || starts_with_any(bare_exif(data), {"II*\0"sv, "MM\0*"sv}))
        exif_.emplace_back();
      exif_.back() += bare_exif(data);
    } else if (code == marker::kExif && data.starts_with(kXmpPrefix)) {
      add_block(metadata_, native_, Block::Kind::xmp, "",
                std::string(skip(data, kXmpPrefix.size())));
    } else if (code == marker::kExif && data.starts_with(kExtensionPrefix)) {
      const std::string_view part = skip(data, kExtensionPrefix.size());
      if (part.size() >= kDigestBytes + 8)
        extensions_[std::string(part.substr(0, kDigestBytes))]
                   [big_endian_at(part, kDigestBytes + 4)] = part.substr(kDigestBytes + 8);
    } else if (code == marker::kPhotoshop && data.starts_with(kPhotoshopPrefix)) {
      resources_ += skip(data, kPhotoshopPrefix.size());
    } else if (const std::string jfif = bare_jfif(data); code == marker::kJfif && !jfif.empty()) {
      add_jfif(jfif);
    } else if (code == marker::kAdobe && data.starts_with("Adobe")) {
      // It says whether the colours are stored as RGB, YCbCr or inks.
      native_.add(
          {block_name(code), std::string(data.substr(0, 12)), about::kStorage | about::kColours});
    } else if (!starts_with_any(data, {kProfilePrefix, "JFXX\0"sv, "FPXR\0"sv, "MPF\0"sv,
                                       "urn:iso:std:iso:ts:21496"})) {
      add_other(code, data);
    }
  }

  void finish() {
    metadata_.exif.clear();
    for (std::string& exif : exif_)
      add_block(metadata_, native_, Block::Kind::exif, "", std::move(exif));
    add_block(metadata_, native_, Block::Kind::photoshop, "", std::move(resources_));
    join_extension();
    // Data can run on through the segments of one marker, so they are judged together.
    std::map<int, std::string> joined;
    for (const auto& [code, data] : others_) joined[code] += data;
    for (const auto& [code, data] : joined) {
      if (lost_.contains(code) || !(find_picture(data) || looks_like_pixels(data))) continue;
      native_.lose("a picture in " + label_of(code));
      lost_.insert(code);
    }
    for (const auto& [code, data] : others_) {
      if (!lost_.contains(code))
        native_.add_unknown({block_name(code), data}, data, label_of(code));
    }
  }

 private:
  void add_jfif(const std::string& jfif) {
    if (!native_.storage.emplace("JFIF", "1").second) return;
    const bool is_square = jfif.substr(8, 2) == jfif.substr(10, 2);
    native_.add({block_name(marker::kJfif), jfif,
                 about::kResolution | (is_square ? 0 : about::kPixelShape)});
  }

  /// Some cameras spread a preview over segments, even of several markers.
  void add_other(int code, std::string_view data) {
    const bool starts_preview =
        data.starts_with("\xFF\xD8\xFF") ||
        (starts_with_any(data, {"QVGA", "BGTH"}) && contains(data.substr(0, 32), "\xFF\xD8\xFF"));
    if (!starts_preview && !is_in_preview_) {
      others_.emplace_back(code, data);
      if (!contains(data, "\xFF\xD8\xFF\xDB") && !contains(data, "\xFF\xD8\xFF\xE0")) return;
      native_.lose("a picture in " + label_of(code));
      others_.pop_back();
    }
    is_in_preview_ = !contains(data, "\xFF\xD9");
  }

  /// An extension that the packet does not name is left over from an earlier state of the file.
  void join_extension() {
    constexpr std::size_t kMostExtensions = 16;
    if (extensions_.size() > kMostExtensions) return native_.lose("damaged XMP");
    for (const auto& [digest, parts] : extensions_) {
      std::string extension;
      for (const auto& [offset, part] : parts) extension += part;
      if (!contains(metadata_.xmp, digest) || !join_xmp(metadata_.xmp, extension))
        native_.lose("extended XMP that belongs to no packet");
    }
  }

  Metadata& metadata_;
  Native& native_;
  std::vector<std::string> exif_;
  std::string resources_;
  std::map<std::string, std::map<std::uint32_t, std::string>>
      extensions_;  ///< By digest and offset.
  std::vector<std::pair<int, std::string>> others_;
  std::set<int> lost_;
  bool is_in_preview_ = false;
};

/// Samsung's phones end every photo with a few short notes, such as the time. Their index counts
/// from the end of the file, so they can be carried over as they are.
void read_trailer(Window& file, std::int64_t start, Native& native) {
  constexpr std::int64_t kLongestNotes = 4096;
  const std::string notes(file.at(start, kLongestNotes + 1));
  if (std::ssize(notes) > kLongestNotes || !notes.ends_with("SEFT") ||
      contains_any(notes, {"ftyp", "MotionPhoto"}))
    return native.lose_trailer(file, start);
  // One of them can be the code of the mobile network's country.
  const about::Subjects subjects = contains(notes, "MCC_Data") ? about::kLocation : 0;
  native.add_unknown({std::string(kTrailer), notes, subjects}, notes, "Samsung's trailer");
}

/// In as many segments as it takes. `head` gives what comes first in each, from the part's offset.
template <class Head>
std::string in_segments(int code, std::string_view data, Head head) {
  std::string bytes;
  const std::size_t room = kMaxSegmentBytes - head(0).size();
  for (std::size_t at = 0; at < data.size(); at += room)
    bytes += segment_bytes(code, concat(head(at), data.substr(at, room)));
  return bytes;
}

std::string in_segments(int code, std::string_view data, std::string_view prefix) {
  return in_segments(code, data, [&](std::size_t) { return prefix; });
}

/// JFIF has whole numbers up to 65,535, to the inch or the centimetre. Beyond that it says nothing.
std::string new_jfif(std::optional<Resolution> resolution) {
  const auto with = [](int unit, double x, double y) {
    return concat(kJfifPrefix, "\1\1", static_cast<char>(unit), big_endian(static_cast<int>(x), 2),
                  big_endian(static_cast<int>(y), 2), "\0\0"sv);
  };
  for (int unit = 1; resolution && unit <= 2; ++unit) {
    const double inches = unit == 1 ? 1 : kInchesPerMetre / 100;
    const double x = std::round(resolution->x * inches);
    const double y = std::round(resolution->y * inches);
    if (std::min(x, y) >= 1 && std::max(x, y) <= UINT16_MAX) return with(unit, x, y);
  }
  return with(0, 1, 1);
}

std::string xmp_segments(const std::string& xmp, Remarks& remarks) {
  const std::optional<PartedXmp> parts = part_xmp(xmp, kMaxSegmentBytes - kXmpPrefix.size() - 2);
  if (!parts) {
    remarks.lose("XMP that is too large for JPEG");
    return {};
  }
  return in_segments(marker::kExif, parts->standard, kXmpPrefix) +
         in_segments(marker::kExif, parts->extension, [&](std::size_t offset) {
           return concat(kExtensionPrefix, parts->digest, big_endian(parts->extension.size()),
                         big_endian(offset));
         });
}

std::string profile_segments(std::string_view profile) {
  constexpr std::size_t kRoom = kMaxSegmentBytes - kProfilePrefix.size() - 2;
  const std::size_t count = (profile.size() + kRoom - 1) / kRoom;
  if (count > 255) fail(Category::unsupported, "the profile is too large for JPEG; use .png");
  return in_segments(marker::kProfile, profile, [&](std::size_t offset) {
    return concat(kProfilePrefix, static_cast<char>(offset / kRoom + 1), static_cast<char>(count));
  });
}

}  // namespace

std::string bare_jfif(std::string_view data) {
  constexpr std::size_t kThumbnailAt = 12;
  if (!data.starts_with(kJfifPrefix) || data.size() < kThumbnailAt) return {};
  return concat(data.substr(0, kThumbnailAt), "\0\0"sv);
}

void read_jpeg_extras(Window& file, Metadata& metadata, Native& native) {
  SegmentCollector collector(metadata, native);
  SegmentWalker walker(file, 2);
  while (const std::optional<Segment> segment = walker.next()) {
    if (marker::is_metadata(segment->marker)) collector.add(segment->marker, segment->data(file));
  }
  collector.finish();
  native.storage.emplace(kJpegCoding, coding_segments(file, 0));
  if (walker.position() == file.size()) return;
  const Attachments attachments = find_attachments(file, 0);
  for (const std::string_view content : attachments.contents) native.lose(std::string(content));
  read_trailer(file, attachments.end, native);
}

std::string metadata_segments(const Metadata& metadata, const Native& native, Remarks& remarks) {
  std::string bytes;
  // A camera's file starts with EXIF, and has no JFIF.
  const bool needs_jfif = native.storage.empty() || native.number("JFIF") != 0 ||
                          (metadata.resolution && !exif_resolution(as_text(metadata.exif)));
  const Block* jfif = native.find(block_name(marker::kJfif));
  if (needs_jfif && (jfif == nullptr || !jfif->data.starts_with(kJfifPrefix)))
    bytes += segment_bytes(marker::kJfif, new_jfif(metadata.resolution));
  const auto put_plain = [&](auto is_wanted) {
    for (const Block& block : native.blocks) {
      const int code = block.name.size() == 1 ? static_cast<unsigned char>(block.name.front()) : 0;
      if (marker::is_metadata(code) && marker::has_data(code) && is_wanted(code))
        bytes += in_segments(code, block.data, ""sv);
    }
  };
  put_plain([](int code) { return code == marker::kJfif; });
  bytes += in_segments(marker::kExif, as_text(metadata.exif), kExifPrefix);
  bytes += xmp_segments(metadata.xmp, remarks);
  std::string resources;
  for (const Block& block : native.blocks) {
    if (block.kind == Block::Kind::exif)
      bytes += in_segments(marker::kExif, block.data, kExifPrefix);
    if (block.kind == Block::Kind::xmp) bytes += xmp_segments(block.data, remarks);
    if (block.kind == Block::Kind::photoshop) resources += block.data;
  }
  bytes += profile_segments(as_text(metadata.profile));
  bytes += in_segments(marker::kPhotoshop, iptc_resource(as_text(metadata.iptc)) + resources,
                       kPhotoshopPrefix);
  put_plain([](int code) { return code != marker::kJfif; });
  for (const std::string& comment : metadata.comments)
    bytes += in_segments(marker::kComment, comment, ""sv);
  return bytes;
}

std::string_view jpeg_trailer(const Native& native) {
  const Block* trailer = native.find(kTrailer);
  return trailer == nullptr ? std::string_view() : trailer->data;
}

}  // namespace pixfuse::io
