#include "support/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "primitives/types.hpp"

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

using Floats = std::numeric_limits<float>;

Type held_as(Type type) { return sample_bytes(type) == 2 ? Type::u16 : type; }

std::int64_t row_samples(const Format& format) {
  return format.row_bytes() / sample_bytes(format.type);
}

/// From 0 to `top`, which is all ones. Each patch has its own `kind`.
std::uint64_t random_level(std::uint64_t kind, std::uint64_t noise, std::uint64_t ramp,
                           std::uint64_t top) {
  const std::array<std::uint64_t, 8> choices{noise,
                                             noise,
                                             noise,
                                             0,
                                             top,
                                             (noise & 1) * top,
                                             (kind >> 32) + ramp * (top / 255),
                                             top / 2 - top / 16 + noise % (top / 8 + 1)};
  return choices[kind >> 61] & top;
}

float oddity(Random& random) {
  return pick(random, std::vector{Floats::quiet_NaN(), -Floats::quiet_NaN(), Floats::infinity(),
                                  -Floats::infinity(), -0.0F, -0.0F, Floats::denorm_min(), -3e-40F,
                                  1e8F, -2.5F, 7.25F, Floats::max()});
}

}  // namespace

double sample_at(const std::byte* row, std::int64_t index, Type type) {
  return with_sample(held_as(type), [&]<class T>(T sample) -> double {
    std::memcpy(&sample, row + index * sizeof(T), sizeof(T));
    return sample;
  });
}

void set_sample(std::byte* row, std::int64_t index, Type type, double value) {
  with_sample(held_as(type), [&]<class T>(T) {
    const auto sample = static_cast<T>(value);
    std::memcpy(row + index * sizeof(T), &sample, sizeof(T));
  });
}

int draw(Random& random, int least, int greatest) {
  return least + static_cast<int>(random() % static_cast<std::uint64_t>(greatest - least + 1));
}

Layout Layout::aligned(const Format& format) {
  return {.row_gap =
              static_cast<int>(floor_mod(-format.row_bytes(), 16)) / sample_bytes(format.type)};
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
  // The rows are never marked, since another thread may be reading them.
  std::vector<const std::byte*> rows;
  for (std::int64_t frame = 0; frame < view.frames(); ++frame) {
    for (std::int64_t y = 0; y < view.format().rows(); ++y) rows.push_back(view.row(y, frame));
  }
  std::ranges::sort(rows);
  const std::byte* gap = buffer;
  for (const std::byte* row : rows) {
    __asan_poison_memory_region(gap, row - gap);
    gap = row + view.format().row_bytes();
  }
  __asan_poison_memory_region(gap, buffer + size - gap);
}

Fence::~Fence() {
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(buffer_, size_);
}

Canvas::Canvas(const Format& format, std::int64_t frames, const Layout& layout) : format_(format) {
  const std::int64_t unit = sample_bytes(format.type);
  const std::int64_t pitch = format.row_bytes() + layout.row_gap * unit;
  placement_ = {layout.bottom_up ? -pitch : pitch, frames,
                format.rows() * pitch + layout.frame_gap * unit};
  first_row_ =
      kMargin + layout.offset * unit + (layout.bottom_up ? (format.rows() - 1) * pitch : 0);
  size_ = 2 * kMargin + layout.offset * unit + frames * placement_.frame_pitch;
  storage_.assign(size_ + kMargin, kGuard);
  buffer_ = storage_.data() + floor_mod(-reinterpret_cast<std::intptr_t>(storage_.data()), kMargin);
}

View Canvas::view_in(std::byte* copy, Device device) const {
  Placement placement = placement_;
  placement.device = device;
  return {copy + first_row_, format_, placement};
}

void Canvas::fill_randomly(std::uint64_t seed, Oddities oddities) const {
  Random random(seed);
  const View frames = view();
  const Type type = format_.type;
  const std::uint64_t top = type == Type::u8 ? 255 : 65'535;
  const int patch = draw(random, 3, 24);
  for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
    const std::uint64_t salt = random();
    for (std::int64_t y = 0; y < format_.rows(); ++y) {
      for (std::int64_t i = 0; i < row_samples(format_); ++i) {
        const std::int64_t x = i / format_.channels;
        const std::uint64_t kind = (salt + x / patch * 7919 + y / patch) * 0x9E3779B97F4A7C15;
        auto value = static_cast<double>(random_level(kind, random(), 3 * x + y, top));
        if (type == Type::f32) {
          // Only in some patches, or every window would hold a NaN.
          const bool odd = oddities == Oddities::some && (kind >> 40) % 4 == 0 && random() % 8 == 0;
          value = odd ? oddity(random) : value / static_cast<double>(top);
        }
        set_sample(frames.row(y, frame), i, type, value);
      }
    }
  }
}

void Canvas::unify_nans() const {
  if (format_.type != Type::f32) return;
  const View frames = view();
  for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
    for (std::int64_t y = 0; y < format_.rows(); ++y) {
      std::byte* row = frames.row(y, frame);
      for (std::int64_t i = 0; i < row_samples(format_); ++i) {
        if (std::isnan(sample_at(row, i, Type::f32)))
          set_sample(row, i, Type::f32, Floats::quiet_NaN());
      }
    }
  }
}

std::string Canvas::difference_from(const Canvas& expected) const {
  const auto [mine, theirs] = std::mismatch(buffer_, buffer_ + size_, expected.buffer_);
  if (mine == buffer_ + size_) return "";
  const View frames = view();
  for (std::int64_t frame = 0; frame < frames.frames(); ++frame) {
    for (std::int64_t y = 0; y < format_.rows(); ++y) {
      const std::byte* row = frames.row(y, frame);
      if (mine < row || mine >= row + format_.row_bytes()) continue;
      const std::int64_t i = (mine - row) / sample_bytes(format_.type);
      return concat("frame ", frame, ", x ", format_.planar ? i : i / format_.channels, ", y ",
                    y % format_.height, ", channel ",
                    format_.planar ? y / format_.height : i % format_.channels, " is ",
                    sample_at(row, i, format_.type), ", not ",
                    sample_at(theirs - (mine - row), i, format_.type));
    }
  }
  return concat("guard byte ", mine - buffer_, " is ", std::to_integer<int>(*mine), ", not ",
                std::to_integer<int>(*theirs));
}

}  // namespace pixfuse::test
