#include "io/orientation.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fail.hpp"

namespace pixfuse::io {
namespace {

/// Where stored pixel (x, y) goes: `origin + x * across + y * down`.
struct Course {
  std::byte* origin;
  std::int64_t across;
  std::int64_t down;
};

Course course_of(int orientation, const View& upright) {
  const Format& format = upright.format();
  const bool from_right =
      orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation >= 7;
  Course course{upright.row(from_bottom ? format.height - 1 : 0) +
                    (from_right ? format.row_bytes() - format.pixel_bytes() : 0),
                from_right ? -format.pixel_bytes() : format.pixel_bytes(),
                from_bottom ? -upright.pitch() : upright.pitch()};
  if (swaps_axes(orientation)) std::swap(course.across, course.down);
  return course;
}

template <std::int64_t kPixel>
void copy_run(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
              std::int64_t count) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i, from += from_step, to += to_step)
    std::memcpy(to, from, kPixel);
}

/// Fills adjacent pixels of 3 bytes with one move each, whose fourth byte the next overwrites. So
/// a byte after each source pixel is read.
void gather_triples(const std::byte* from, std::int64_t from_step, std::byte* to,
                    std::int64_t to_step, std::int64_t count) {
  if (to_step < 0) {
    from += (count - 1) * from_step;
    to += (count - 1) * to_step;
    from_step = -from_step;
  }
#pragma GCC unroll 4
  for (std::int64_t i = 1; i < count; ++i, from += from_step, to += 3) std::memcpy(to, from, 4);
  std::memcpy(to, from, 3);
}

template <std::int64_t kPixel>
void place(const ConstView& rows, Course to, bool transposes) {
  const std::int64_t width = rows.format().width;
  const std::int64_t height = rows.format().height;
  if (!transposes) {
    for (std::int64_t y = 0; y < height; ++y)
      copy_run<kPixel>(rows.row(y), kPixel, to.origin + y * to.down, to.across, width);
    return;
  }
  // A column of a band is a short run of the result. The band's rows stay in the first cache, while
  // each run lies in another page of memory, and is worth asking for early.
  constexpr std::int64_t kLine = 64;
  constexpr std::int64_t kBand = kLine;
  constexpr std::int64_t kAhead = 4;
  for (std::int64_t y = 0; y < height; y += kBand) {
    const std::int64_t count = std::min(kBand, height - y);
    for (std::int64_t x = 0; x < width; ++x) {
      std::byte* run = to.origin + x * to.across + y * to.down;
      for (std::int64_t i = 0; x + kAhead < width && i < count; i += kLine / kPixel)
        __builtin_prefetch(run + kAhead * to.across + i * to.down, 1);
      // Nor can the processor follow so many rows. Each column fetches its share of their next
      // lines.
      for (std::int64_t byte = x * kPixel; byte < (x + 1) * kPixel; ++byte) {
        if (byte + 2 * kLine < width * kPixel)
          __builtin_prefetch(rows.row(y + std::min(byte % kLine, count - 1)) + byte + 2 * kLine);
      }
      const auto fill = kPixel == 3 && x + 1 < width ? gather_triples : copy_run<kPixel>;
      fill(rows.row(y) + x * kPixel, rows.pitch(), run, to.down, count);
    }
  }
}

template <std::int64_t... kPixels>
void place_any(const ConstView& rows, Course to, bool transposes) {
  const bool placed =
      ((rows.format().pixel_bytes() == kPixels && (place<kPixels>(rows, to, transposes), true)) ||
       ...);
  expect(placed, "a pixel of 1 to 4 samples");
}

}  // namespace

Format turned(Format format, int orientation) {
  if (swaps_axes(orientation)) std::swap(format.width, format.height);
  return format;
}

void place_upright(const ConstView& rows, std::int64_t first, int orientation,
                   const View& upright) {
  Course course = course_of(orientation, upright);
  course.origin += first * course.down;
  place_any<1, 2, 3, 4, 6, 8, 12, 16>(rows, course, swaps_axes(orientation));
}

}  // namespace pixfuse::io
