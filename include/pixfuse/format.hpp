#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pixfuse {

/// The type of one sample. Pipelines take the first three, and can give all five.
enum class Type { u8, u16, f32, f16, bf16 };

enum class ChannelOrder { rgb, bgr };

/// The default limit on the pixels of one frame.
inline constexpr std::int64_t kDefaultMaxPixels = std::int64_t{1} << 33;

constexpr int sample_bytes(Type type) noexcept {
  switch (type) {
    case Type::u8: return 1;
    case Type::u16:
    case Type::f16:
    case Type::bf16: return 2;
    case Type::f32: return 4;
  }
  return 0;
}

/// What one frame holds, apart from where it lies in memory.
struct Format {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 1;  ///< 1 to 4, alpha included.
  Type type = Type::u8;
  ChannelOrder order = ChannelOrder::rgb;
  bool alpha = false;  ///< Whether the last channel is alpha.
  /// Whether all rows of one channel come before those of the next, instead of being interleaved.
  bool planar = false;

  [[nodiscard]] constexpr int pixel_bytes() const noexcept { return channels * sample_bytes(type); }
  [[nodiscard]] constexpr std::int64_t row_bytes() const noexcept {
    return width * (planar ? sample_bytes(type) : pixel_bytes());
  }
  /// The rows in memory, those of every plane counted.
  [[nodiscard]] constexpr std::int64_t rows() const noexcept {
    return planar ? height * channels : height;
  }
  [[nodiscard]] constexpr std::int64_t frame_bytes() const noexcept { return rows() * row_bytes(); }

  bool operator==(const Format&) const = default;
};

std::string_view to_string(Type type) noexcept;

/// As in `3840x2160, 3 channels, u8`.
std::string to_string(const Format& format);

}  // namespace pixfuse
