#include "io/replacement.hpp"

#include <tiff.h>

#include "io/jpeg/extras.hpp"
#include "io/jpeg/segments.hpp"
#include "io/metadata/exif.hpp"
#include "io/tiff/directory.hpp"

namespace pixfuse::io {
namespace {

/// EXIF with only what is needed to show the picture rightly; empty if that is nothing.
std::vector<std::byte> exif_for_viewing(int orientation) {
  if (orientation == kUpright) return {};
  TiffDirectory tags;
  tags.set_shorts(TIFFTAG_ORIENTATION, {orientation});
  return copy_bytes(tags.as_exif(false));
}

}  // namespace

std::vector<std::string> losses_in_place(Reader& reader, const Pipeline& pipeline,
                                         const Options& options, const WriteOptions& /*saving*/) {
  Native all;
  for (std::int64_t page = 0; page < reader.pages(); ++page) {
    reader.seek(page);
    PageInfo info = reader.peek();
    const Format full{info.full_size.width, info.full_size.height, info.format.channels,
                      info.format.type,     info.format.order,     info.format.alpha};
    const Metadata after = metadata_after(pipeline, full, std::move(info.metadata), options);
    for (std::string& loss : Native::unpack(after.native).losses) all.lose(std::move(loss));
  }
  reader.seek(0);
  return all.losses;
}

std::vector<std::byte> copy_jpeg(std::span<const std::byte> file, const ReadOptions& options) {
  // The pixels stay as they are stored, and so does what says how to turn them.
  Reader reader(file, {.max_pixels = options.max_pixels,
                       .orient = false,
                       .keep_exif = true,
                       .keep_all = options.keep_all,
                       .strip_gps = options.strip_gps,
                       .formats = {"JPEG"}});
  Metadata metadata = reader.peek().metadata;
  if (!options.keep_exif && !options.keep_all)
    metadata.exif = exif_for_viewing(exif_orientation(as_text(metadata.exif)));
  Native native = Native::unpack(metadata.native);
  native.drop(about::kStorage);

  Window window(as_text(file));
  std::string coded;
  bool has_jfif = false;
  SegmentWalker walker(window, 2);
  for (std::optional<Segment> segment = walker.next(), next; segment; segment = next) {
    next = walker.next();
    const std::string_view data = segment->data(window);
    if (segment->marker == marker::kScan) {
      coded += window.at(segment->start, (next ? next->start : walker.position()) - segment->start);
    } else if (!marker::is_metadata(segment->marker)) {
      coded += segment_bytes(segment->marker, data);
    } else if (segment->marker == marker::kAdobe && data.starts_with("Adobe")) {
      coded += segment_bytes(segment->marker, data.substr(0, 12));  // it says what the colours are
    } else if (segment->marker == marker::kProfile && data.starts_with("ICC_PROFILE") && metadata.profile.empty()) {
      coded += segment_bytes(segment->marker, data);  // that of inks, which reading leaves out
    }
    has_jfif |= segment->marker == marker::kJfif && !bare_jfif(data).empty();
  }
  if (!coded.ends_with("\xFF\xD9")) coded += "\xFF\xD9";
  native.storage = {{"JFIF", has_jfif ? "1" : "0"}};
  Remarks unheard;
  return copy_bytes(concat("\xFF\xD8", metadata_segments(metadata, native, unheard), coded, jpeg_trailer(native)));
}

}  // namespace pixfuse::io
