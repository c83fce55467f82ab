#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"

namespace pixfuse {

/// Where the rows and frames of a view lie. Pitches are in bytes, and may be odd or negative.
struct Placement {
  std::int64_t pitch = 0;  ///< From one row to the next; 0 means packed.
  std::int64_t frames = 1;
  std::int64_t frame_pitch = 0;   ///< From one frame to the next; 0 means `height` rows.
  Device device = Device::cpu();  ///< `cpu()` for host memory, or `cuda(N)`.
};

/// One or more frames of one format, in memory that belongs to someone else.
class ConstView {
 public:
  /// `data` is the first pixel of the first row of the first frame.
  ConstView(const void* data, const Format& format, const Placement& placement = {});

  [[nodiscard]] const Format& format() const noexcept { return format_; }
  [[nodiscard]] std::int64_t pitch() const noexcept { return placement_.pitch; }
  [[nodiscard]] std::int64_t frames() const noexcept { return placement_.frames; }
  [[nodiscard]] std::int64_t frame_pitch() const noexcept { return placement_.frame_pitch; }
  [[nodiscard]] Device device() const noexcept { return placement_.device; }

  [[nodiscard]] const std::byte* data() const noexcept { return data_; }
  [[nodiscard]] const std::byte* row(std::int64_t y, std::int64_t frame = 0) const noexcept {
    return data_ + frame * frame_pitch() + y * pitch();
  }

  /// One frame of a batch.
  [[nodiscard]] ConstView frame(std::int64_t index) const;

  /// Says what the samples mean, from now on. No sample changes.
  void set_meaning(const Meaning& meaning);
  void set_profile(Profile profile) noexcept { format_.profile = std::move(profile); }

 private:
  const std::byte* data_;
  Format format_;
  Placement placement_;
};

/// A view that may be written through.
class View : public ConstView {
 public:
  View(void* data, const Format& format, const Placement& placement = {})
      : ConstView(data, format, placement) {}

  [[nodiscard]] std::byte* data() const noexcept { return row(0); }
  [[nodiscard]] std::byte* row(std::int64_t y, std::int64_t frame = 0) const noexcept {
    return const_cast<std::byte*>(ConstView::row(y, frame));
  }

  [[nodiscard]] View frame(std::int64_t index) const { return View(ConstView::frame(index)); }

 private:
  explicit View(const ConstView& writable) : ConstView(writable) {}
};

/// A rectangle of pixels.
struct Region {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
};

/// A view of each box, clipped to the frame, for `Pipeline::run_batch`. Nothing is copied. Throws
/// for a box that has no pixel inside the frame.
std::vector<ConstView> regions(const ConstView& frame, std::span<const Region> boxes);

/// Copies pixels between views of equal format, on any devices. A copy within one GPU is only
/// enqueued on `stream`. Any other follows the work on `stream`, and is complete on return.
void copy(const ConstView& from, const View& to, Stream stream = nullptr);

}  // namespace pixfuse
