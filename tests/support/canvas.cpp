#include "support/canvas.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/numbers.hpp"

// Defined only in programs that are linked with AddressSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((weak)) void __asan_poison_memory_region(const volatile void*,
                                                                  std::size_t);
extern "C" __attribute__((weak)) void __asan_unpoison_memory_region(const volatile void*,
                                                                    std::size_t);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace pixfuse::test {
namespace {

constexpr std::int64_t kMargin = 256;
constexpr std::byte kGuard{0xA5};

}  // namespace

int draw(Random& random, int least, int greatest) {
  return least + static_cast<int>(random() % static_cast<std::uint64_t>(greatest - least + 1));
}

Layout Layout::aligned(const Format& format) {
  return {.row_gap = static_cast<int>(floor_mod(-format.row_bytes(), 16))};
}

Layout Layout::random(Random& random, const Format& format) {
  switch (draw(random, 0, 3)) {
    case 0: return {};
    case 1: return aligned(format);
    default:
      return {draw(random, 0, 31), draw(random, 0, 37), draw(random, 0, 9),
              draw(random, 0, 4) == 0};
  }
}

std::string to_string(const Layout& layout) {
  return concat('{', layout.offset, ", ", layout.row_gap, ", ", layout.frame_gap, ", ",
                layout.bottom_up ? "true" : "false", '}');
}

Fence::Fence(const std::byte* buffer, std::int64_t size, const ConstView& view)
    : buffer_(buffer), size_(size) {
  if (__asan_poison_memory_region == nullptr) return;
  __asan_poison_memory_region(buffer, size);
  for (std::int64_t frame = 0; frame < view.frames(); ++frame) {
    for (std::int64_t y = 0; y < view.format().height; ++y) {
      __asan_unpoison_memory_region(view.row(y, frame), view.format().row_bytes());
    }
  }
}

Fence::~Fence() {
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(buffer_, size_);
}

Canvas::Canvas(const Format& format, std::int64_t frames, const Layout& layout) : format_(format) {
  const std::int64_t pitch = format.row_bytes() + layout.row_gap;
  placement_ = {layout.bottom_up ? -pitch : pitch, frames,
                format.height * pitch + layout.frame_gap};
  first_row_ = kMargin + layout.offset + (layout.bottom_up ? (format.height - 1) * pitch : 0);
  size_ = 2 * kMargin + layout.offset + frames * placement_.frame_pitch;
  storage_.assign(size_ + kMargin, kGuard);
  buffer_ = storage_.data() + floor_mod(-reinterpret_cast<std::intptr_t>(storage_.data()), kMargin);
}

View Canvas::view_in(std::byte* copy, Device device) const {
  Placement placement = placement_;
  placement.device = device;
  return {copy + first_row_, format_, placement};
}

void Canvas::fill_randomly(std::uint64_t seed) const {
  Random random(seed);
  const View frames = view();
  const int patch = draw(random, 3, 24);
  for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
    const std::uint64_t salt = random();
    for (std::int64_t y = 0; y < format_.height; ++y) {
      for (std::int64_t i = 0; i < format_.row_bytes(); ++i) {
        const std::int64_t x = i / format_.channels;
        const std::uint64_t kind = (salt + x / patch * 7919 + y / patch) * 0x9E3779B97F4A7C15;
        const std::uint64_t noise = random();
        const std::array<std::uint64_t, 8> choices{
            noise,           noise, noise, 0, 255, (noise & 1) * 255, (kind >> 32) + 3 * x + y,
            112 + noise % 32};
        frames.row(y, frame)[i] = static_cast<std::byte>(choices[kind >> 61]);
      }
    }
  }
}

std::string Canvas::difference_from(const Canvas& expected) const {
  const auto [mine, theirs] = std::mismatch(buffer_, buffer_ + size_, expected.buffer_);
  if (mine == buffer_ + size_) return "";
  const std::string values =
      concat(" is ", std::to_integer<int>(*mine), ", not ", std::to_integer<int>(*theirs));
  const View frames = view();
  for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
    for (std::int64_t y = 0; y < format_.height; ++y) {
      const std::int64_t i = mine - frames.row(y, frame);
      if (i < 0 || i >= format_.row_bytes()) continue;
      return concat("frame ", frame, ", x ", i / format_.channels, ", y ", y, ", channel ",
                    i % format_.channels, values);
    }
  }
  return concat("guard byte ", mine - buffer_, values);
}

}  // namespace pixfuse::test
