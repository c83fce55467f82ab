#include "pixfuse/view.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/region.hpp"

namespace pixfuse {
namespace {

/// Whether `count` steps of `pitch` stay far from overflowing an address.
bool addressable(std::int64_t pitch, std::int64_t count) {
  const std::int64_t most = (std::int64_t{1} << 61) / count;
  return pitch >= -most && pitch <= most;
}

/// The start and length of the part that lies from 0 up to `size`.
std::pair<std::int64_t, std::int64_t> clipped(std::int64_t start, std::int64_t length,
                                              std::int64_t size) {
  if (length <= 0 || start >= size) return {0, 0};
  if (start < 0) return {0, std::min(start + length, size)};
  return {start, std::min(length, size - start)};
}

void check_has_regions(const Format& format) {
  if (format.planar) {
    fail(Category::argument,
         "a planar image has no regions; interleave it first, with a pipeline of no steps");
  }
}

}  // namespace

ConstView::ConstView(const void* data, const Format& format, const Placement& placement)
    : data_(static_cast<const std::byte*>(data)), format_(format), placement_(placement) {
  batch_bytes(format, placement.frames);
  if (data == nullptr) fail(Category::argument, "a view's data pointer is null");
  if (device() != Device::cpu() && device().kind() != Device::Kind::cuda) {
    fail(Category::argument, "memory lies on cpu or cuda:N, not on '", to_string(device()), "'");
  }
  if (pitch() == 0) placement_.pitch = format.row_bytes();
  if (!addressable(pitch(), format.rows()) || !addressable(frame_pitch(), frames())) {
    fail(Category::argument, "a view's pitches reach beyond any address");
  }
  if (std::abs(pitch()) < format.row_bytes()) {
    fail(Category::argument, "a pitch of ", pitch(), " bytes is less than a row of ",
         to_string(format), ", which takes ", format.row_bytes());
  }
  if (frame_pitch() == 0) placement_.frame_pitch = format.rows() * std::abs(pitch());
}

ConstView ConstView::frame(std::int64_t index) const {
  if (index < 0 || index >= frames()) {
    fail(Category::argument, "there is no frame ", index, " in a batch of ", frames());
  }
  ConstView one(row(0, index), format_, {.pitch = pitch(), .device = device()});
  // A batch's format may have been reused for another number of frames.
  if (const auto own = format_.profile.frames(); !own.empty())
    one.set_profile(std::ssize(own) == frames() ? own[index] : Profile());
  return one;
}

void ConstView::set_meaning(const Meaning& meaning) {
  check_format({.width = 1, .height = 1, .meaning = meaning});
  format_.meaning = meaning;
}

ConstView region_of(const ConstView& frames, const Region& inside) {
  Format format = frames.format();
  check_has_regions(format);
  format.width = inside.width;
  format.height = inside.height;
  return {frames.row(inside.y) + inside.x * format.pixel_bytes(),
          format,
          {frames.pitch(), frames.frames(), frames.frame_pitch(), frames.device()}};
}

std::vector<ConstView> regions(const ConstView& frame, std::span<const Region> boxes) {
  const Format& whole = frame.format();
  check_has_regions(whole);
  std::vector<ConstView> views;
  for (const Region& box : boxes) {
    const auto [x, width] = clipped(box.x, box.width, whole.width);
    const auto [y, height] = clipped(box.y, box.height, whole.height);
    if (width <= 0 || height <= 0) {
      fail(Category::argument, "region ", views.size(), " (", box.width, 'x', box.height, " at ",
           box.x, ',', box.y, ") has no pixel inside the ", whole.width, 'x', whole.height,
           " frame; leave it out");
    }
    views.push_back(region_of(frame, {x, y, width, height}));
  }
  return views;
}

}  // namespace pixfuse
