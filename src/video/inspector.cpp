#include "video/inspector.hpp"

#include <algorithm>

#include "io/metadata/sniff.hpp"
#include "io/metadata/xmp.hpp"
#include "io/text.hpp"

namespace pixfuse::video {
namespace {

/// The length of the signed decimal fraction that starts `text`, as in `+48.85`, or 0.
std::size_t coordinate_length(std::string_view text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return 0;
  const std::size_t end = std::min(text.find_first_not_of("0123456789.", 1), text.size());
  return end > 4 && io::contains(text.substr(0, end), ".") ? end : 0;
}

/// ISO 6709 writes a place as `+48.85+002.29`.
bool has_iso_6709(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const std::string_view start = text.substr(0, 64);
    const std::size_t latitude = coordinate_length(start);
    if (latitude > 0 && coordinate_length(start.substr(latitude)) > 0) return true;
  }
  return false;
}

class MetadataInspector final : public Inspector {
 public:
  [[nodiscard]] bool holds_picture(std::string_view bytes) const override {
    return io::find_picture(bytes) || io::looks_like_pixels(bytes);
  }

  [[nodiscard]] bool names_location(std::string_view key) const override {
    return io::contains_any(io::lower_case(key), {"location", "gps", "latitude", "longitude",
                                                  "altitude", "coordinate", "geotag", "xyz"});
  }

  [[nodiscard]] bool states_location(std::string_view text) const override {
    return has_iso_6709(text) || io::mentions_coordinates(text);
  }

  [[nodiscard]] CleanXmp clean_xmp(std::string packet, const Format& result,
                                   bool strip_gps) const override {
    io::Native native;
    io::drop_xmp_pictures(packet, native);
    io::refresh_xmp(packet, {result.width, result.height}, std::nullopt);
    std::string stripped = packet;
    const bool has_location = io::drop_xmp_location(stripped);
    return {strip_gps ? stripped : packet, native.losses, has_location && !strip_gps};
  }
};

}  // namespace

const Inspector& metadata_inspector() {
  static const MetadataInspector inspector;
  return inspector;
}

}  // namespace pixfuse::video
