#include "pixfuse/view.hpp"

#include <cstdlib>

#include "core/fail.hpp"
#include "core/limits.hpp"

namespace pixfuse {
namespace {

/// Whether `count` steps of `pitch` stay far from overflowing an address.
bool addressable(std::int64_t pitch, std::int64_t count) {
  const std::int64_t most = (std::int64_t{1} << 61) / count;
  return pitch >= -most && pitch <= most;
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
  return {row(0, index), format_, {.pitch = pitch(), .device = device()}};
}

}  // namespace pixfuse
