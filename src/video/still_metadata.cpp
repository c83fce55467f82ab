#include "video/still_metadata.hpp"

#include <algorithm>
#include <cmath>

#include "io/png/colour_chunks.hpp"
#include "io/text.hpp"
#include "video/reader.hpp"

namespace pixfuse::video {

namespace {

/// Stills state a pixel's shape by their two resolutions. These are whole numbers, as JPEG needs,
/// and near the customary 72 to the inch.
std::optional<Resolution> resolution_for(Ratio shape) {
  if (shape.numerator == 0 || shape.numerator == shape.denominator) return std::nullopt;
  const double factor = std::ceil(72.0 / std::min(shape.numerator, shape.denominator));
  return Resolution{factor * shape.denominator, factor * shape.numerator};
}

/// Viewers take an untagged still for sRGB, which is how ordinary video is shown too.
bool differs_from_srgb(const ColourTags& tags) {
  // By H.273's numbers: BT.2020, XYZ and the two of P3; linear light, PQ, ST 428 and HLG.
  return io::is_among(tags.primaries, {9, 10, 11, 12}) ||
         io::is_among(tags.transfer, {8, 16, 17, 18});
}

}  // namespace

Metadata still_metadata(const VideoReader& clip) {
  const Traits& traits = ReaderAccess::state(clip).traits;
  return {.resolution = resolution_for(traits.pixel_aspect)};
}

Profile profile_of_frames(const Traits& traits, const Format& format) {
  if (!traits.colours || !differs_from_srgb(*traits.colours)) return {};
  // The last two bytes say RGB, over the full range.
  const std::string code_points{static_cast<char>(traits.colours->primaries),
                                static_cast<char>(traits.colours->transfer), 0, 1};
  return Profile(io::profile_from_chunks({{"cICP", code_points}}, format));
}

}  // namespace pixfuse::video
