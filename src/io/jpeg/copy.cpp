// Copying a JPEG's coded pixels as they are, with new segments of metadata.
#include "io/jpeg/extras.hpp"
#include "io/jpeg/segments.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/xmp.hpp"
#include "io/replacement.hpp"

namespace pixfuse::io {
namespace {

/// All that decoding a picture takes, from after its start marker to its end marker.
struct CodedPicture {
  std::string bytes;
  bool has_jfif = false;
  /// JFIF means YCbCr, so it must not be added where the file says for itself what its colours are.
  bool names_colours = false;
};

CodedPicture coded_picture(std::string_view file, bool keeps_profile) {
  CodedPicture picture;
  Window window(file);
  SegmentWalker walker(window, 2);
  for (std::optional<Segment> segment = walker.next(), next; segment; segment = next) {
    next = walker.next();
    const int code = segment->marker;
    const std::string_view data = segment->data(window);
    const bool is_adobe = code == marker::kAdobe && data.starts_with("Adobe");
    const bool is_profile = code == marker::kProfile && data.starts_with("ICC_PROFILE");
    if (code == marker::kScan) {
      picture.bytes +=
          window.at(segment->start, (next ? next->start : walker.position()) - segment->start);
    } else if (!marker::is_metadata(code) || is_adobe || (is_profile && keeps_profile)) {
      picture.bytes += segment_bytes(code, is_adobe ? data.substr(0, 12) : data);
    }
    picture.has_jfif |= code == marker::kJfif && !bare_jfif(data).empty();
    picture.names_colours |=
        is_adobe || (marker::is_frame(code) && data.size() > 6 && data[6] == 'R');
  }
  return picture;
}

}  // namespace

std::vector<std::byte> copy_jpeg(std::span<const std::byte> file, const ReadOptions& options) {
  // The pixels stay as they are stored, and so does what says how to turn them.
  Reader reader(file, {.max_pixels = options.max_pixels,
                       .orient = false,
                       .keep_exif = true,
                       .keep_all = options.keep_all,
                       .strip_gps = options.strip_gps,
                       .formats = {"JPEG"}});
  Metadata metadata = reader.peek().metadata;
  // Reading leaves the profile of inks out, but these pixels still need it.
  CodedPicture picture = coded_picture(as_text(file), metadata.profile.empty());
  if (!picture.bytes.ends_with("\xFF\xD9")) {
    reader.read();  // it throws if more than the end marker is missing
    picture.bytes += "\xFF\xD9";
  }
  if (!options.keep_exif && !options.keep_all) {
    const bool takes_jfif = picture.has_jfif || !picture.names_colours;
    metadata.exif = copy_bytes(exif_for_viewing(
        exif_orientation(as_text(metadata.exif)).value_or(xmp_orientation(metadata.xmp)),
        takes_jfif ? std::nullopt : metadata.resolution));
  }
  Native native = Native::unpack(metadata.native);
  native.drop(about::kStorage);
  native.storage = {{"JFIF", concat(picture.has_jfif)}};
  Remarks unheard;
  return copy_bytes(concat("\xFF\xD8", metadata_segments(metadata, native, unheard), picture.bytes,
                           jpeg_trailer(native)));
}

}  // namespace pixfuse::io
