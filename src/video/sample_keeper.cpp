#include "video/sample_keeper.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "video/colour.hpp"
#include "video/pixel_move.hpp"
#include "video/reader.hpp"

namespace pixfuse::video {
namespace {

/// Whether a sample means the same in both.
bool has_same_codes(const PictureFormat& a, const PictureFormat& b) {
  return a.yuv && b.yuv && a.channels == b.channels && a.bits == b.bits &&
         a.full_range == b.full_range && (a.channels == 1 || a.matrix == b.matrix);
}

/// Converts into `storage`, which is made on first use.
ConstView image_of(const Picture& picture, std::optional<Image>& storage, int threads) {
  if (!storage) storage.emplace(picture.format.image());
  to_image(picture, *storage, threads);
  return *storage;
}

bool are_equal_in(const Region& region, const ConstView& a, const ConstView& b) {
  const std::int64_t pixel = a.format().row_bytes() / a.format().width;
  for (std::int64_t y = region.y; y < region.y + region.height; ++y) {
    const std::int64_t left = region.x * pixel;
    if (std::memcmp(a.row(y) + left, b.row(y) + left, region.width * pixel) != 0) return false;
  }
  return true;
}

}  // namespace

std::optional<Picture> SampleKeeper::picture_for(const ConstView& result) {
  const auto& [progress, transform, target, is_lossless, threads] = settings_;
  const Picture& source = progress->latest;
  if (!loss_ && !source.loss.empty()) loss_ = source.loss;
  if (!source.format.yuv) return std::nullopt;
  const bool watches = is_lossless && !loss_;

  const Format& given = result.format();
  const Format shown = target.image();
  std::optional<PixelMove> move;
  if (transform && has_same_codes(source.format, target) && given.channels == shown.channels &&
      given.type == shown.type && given.order == shown.order) {
    move = PixelMove::of(followed_by(progress->turn, *transform), source.format, target);
  }
  if (move) {
    // The transform says where pixels go, but not whether they change. So the move is tried, and
    // compared with the result. Without subsampling, any move is exact.
    PictureFormat whole = target;
    whole.shift_x = whole.shift_y = 0;
    const bool is_exact = move->keeps_chroma(target);
    if (!is_exact && !watches) return std::nullopt;
    const Picture moved = is_exact ? targets_.take(target) : unsubsampled_.take(whole);
    const Region covered = move->covered();
    if (covered.width < target.width || covered.height < target.height)
      to_picture(result, moved, threads);
    move->apply(source, moved);
    if (are_equal_in(covered, image_of(moved, moved_image_, threads), result)) {
      if (is_exact) return moved;
      loss_ = concat("its exact chroma, which is subsampled and would be averaged anew (--save ",
                     "pix_fmt=yuv444p", target.bits > 8 ? concat(target.bits) : "", " keeps it)");
      return std::nullopt;
    }
  }
  if (watches && !survives_rgb(source)) loss_ = "its exact samples, of which some lie outside RGB";
  return std::nullopt;
}

bool SampleKeeper::survives_rgb(const Picture& picture) {
  const PictureFormat& format = picture.format;
  const Picture returned = returned_.take(format);
  to_picture(image_of(picture, source_image_, settings_.threads), returned, settings_.threads);
  for (int plane = 0; plane < format.planes(); ++plane) {
    for (std::int64_t y = 0; y < format.rows(plane); ++y) {
      if (std::memcmp(picture.row(plane, y), returned.row(plane, y), format.row_bytes(plane)) != 0)
        return false;
    }
  }
  return true;
}

}  // namespace pixfuse::video
