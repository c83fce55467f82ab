#include "io/animation.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace pixfuse::io {
namespace {

template <class Sample>
void blend(const ConstView& frame, const View& canvas) {
  constexpr std::uint64_t kOpaque = std::numeric_limits<Sample>::max();
  const int last = frame.format().channels - 1;
  for (std::int64_t y = 0; y < frame.format().height; ++y) {
    const auto* over = reinterpret_cast<const Sample*>(frame.row(y));
    auto* under = reinterpret_cast<Sample*>(canvas.row(y));
    for (std::int64_t x = 0; x < frame.format().width; ++x, over += last + 1, under += last + 1) {
      if (over[last] == 0) {
        // On an empty canvas even hidden colours are kept, as in the first frame.
        if (under[last] == 0) std::copy_n(over, last, under);
        continue;
      }
      const std::uint64_t top = over[last] * kOpaque;
      const std::uint64_t bottom = under[last] * (kOpaque - over[last]);
      const std::uint64_t both = top + bottom;
      for (int c = 0; c < last; ++c)
        under[c] = static_cast<Sample>((over[c] * top + under[c] * bottom + both / 2) / both);
      under[last] = static_cast<Sample>((both + kOpaque / 2) / kOpaque);
    }
  }
}

void clear(const View& area) {
  for (std::int64_t y = 0; y < area.format().height; ++y)
    std::memset(area.row(y), 0, area.format().row_bytes());
}

}  // namespace

View Animation::area_of(const Frame& frame) {
  const View whole = canvas_->view();
  Format format = whole.format();
  format.width = frame.area.width;
  format.height = frame.area.height;
  return {whole.row(frame.area.y) + frame.area.x * format.pixel_bytes(),
          format,
          {.pitch = whole.pitch()}};
}

ConstView Animation::play(std::int64_t page, const Format& format,
                          const std::function<Image(const Frame&)>& decode) {
  if (!canvas_ || next_ > page + 1) {
    canvas_.emplace(format);
    clear(*canvas_);
    covered_.reset();
    next_ = 0;
  }
  for (; next_ <= page; ++next_) {
    // All that can fail comes before the canvas changes, so that a caller may try again.
    const Frame& frame = frames[next_];
    const Image pixels = decode(frame);
    std::optional<Image> covered;
    if (frame.disposal == Disposal::restore) covered.emplace(pixels.format());

    if (covered_) copy(*covered_, area_of(frames[next_ - 1]));
    if (next_ > 0 && frames[next_ - 1].disposal == Disposal::clear)
      clear(area_of(frames[next_ - 1]));
    const View area = area_of(frame);
    if (covered) copy(area, *covered);
    covered_ = std::move(covered);
    if (frame.blends && format.alpha && next_ > 0) {
      (format.type == Type::u8 ? blend<std::uint8_t> : blend<std::uint16_t>)(pixels, area);
    } else {
      copy(pixels, area);
    }
  }
  return canvas_->view();
}

}  // namespace pixfuse::io
