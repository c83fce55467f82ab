#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pixfuse/meaning.hpp"

namespace pixfuse {

/// The type of one sample. Pipelines take the first three, and can give the first five. Images and
/// views also hold `i32`.
enum class Type { u8, u16, f32, f16, bf16, i32 };

enum class ChannelOrder { rgb, bgr };

/// The default limit on the pixels of one frame.
inline constexpr std::int64_t kDefaultMaxPixels = std::int64_t{1} << 33;

constexpr int sample_bytes(Type type) noexcept {
  switch (type) {
    case Type::u8: return 1;
    case Type::u16:
    case Type::f16:
    case Type::bf16: return 2;
    case Type::f32:
    case Type::i32: return 4;
  }
  return 0;
}

/// The value of white, and of opaque, where samples use their type's full range. `i32` has none.
constexpr std::optional<float> full_range(Type type) noexcept {
  switch (type) {
    case Type::u8: return 255;
    case Type::u16: return 65'535;
    case Type::f32:
    case Type::f16:
    case Type::bf16: return 1;
    case Type::i32: break;
  }
  return std::nullopt;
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
  Meaning meaning = {};
  Profile profile = {};  ///< Steps pass it on, and do not apply it.

  /// The value of white, if it is known.
  [[nodiscard]] constexpr std::optional<float> white() const noexcept {
    return meaning.white == kFullRange ? full_range(type) : meaning.white;
  }
  [[nodiscard]] constexpr int pixel_bytes() const noexcept { return channels * sample_bytes(type); }
  [[nodiscard]] constexpr std::int64_t row_bytes() const noexcept {
    return width * (planar ? sample_bytes(type) : pixel_bytes());
  }
  /// The rows in memory, those of every plane counted.
  [[nodiscard]] constexpr std::int64_t rows() const noexcept {
    return planar ? height * channels : height;
  }
  [[nodiscard]] constexpr std::int64_t frame_bytes() const noexcept { return rows() * row_bytes(); }

  /// Whether their samples lie alike, so that a view of one serves for the other. `meaning` and
  /// `profile` are not compared.
  constexpr bool operator==(const Format& other) const noexcept {
    return width == other.width && height == other.height && channels == other.channels &&
           type == other.type && order == other.order && alpha == other.alpha &&
           planar == other.planar;
  }
};

/// Whether they are equal, and have the same `meaning` and `profile` too.
inline bool identical(const Format& a, const Format& b) noexcept {
  return a == b && a.meaning == b.meaning && a.profile == b.profile;
}

/// For frames of equal formats that become one image: what of their meanings and profiles holds for
/// both. Different white levels give none.
Format common_format(Format a, const Format& b);

std::string_view to_string(Type type) noexcept;
std::string_view to_string(ColourSpace space) noexcept;

/// As in `3840x2160, 3 channels, u8`.
std::string to_string(const Format& format);

}  // namespace pixfuse
