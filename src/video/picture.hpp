// Frames as codecs hold them. The module shares this header, so all of it is inline.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "pixfuse/format.hpp"

namespace pixfuse::video {

/// The shares of red and blue in luma.
struct Matrix {
  double red;
  double blue;

  bool operator==(const Matrix&) const = default;
};

inline constexpr Matrix kBt601{0.299, 0.114};
inline constexpr Matrix kBt709{0.2126, 0.0722};

/// Planes of luma, and of blue and red chroma; or else one plane that is an image as it stands.
struct PictureFormat {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 3;
  int bits = 8;  ///< Above 8, they are the low bits of a `u16`.
  bool yuv = true;
  int shift_x = 1;  ///< Chroma has a sample for each `1 << shift_x` columns,
  int shift_y = 1;  ///< and each `1 << shift_y` rows.
  Matrix matrix = kBt601;
  bool full_range = false;
  bool interlaced = false;

  static PictureFormat packed(const Format& image) {
    return {image.width, image.height, image.channels, 8 * sample_bytes(image.type), false};
  }

  /// The image that shows it.
  [[nodiscard]] Format image() const {
    return {width,        height, channels, bits > 8 ? Type::u16 : Type::u8, ChannelOrder::rgb,
            channels == 4};
  }
  [[nodiscard]] int planes() const { return yuv ? channels : 1; }
  [[nodiscard]] std::int64_t columns(int plane) const {
    return plane == 0 ? width : ((width - 1) >> shift_x) + 1;
  }
  [[nodiscard]] std::int64_t rows(int plane) const {
    return plane == 0 ? height : ((height - 1) >> shift_y) + 1;
  }
  /// In interlaced 4:2:0 each field has its own chroma: rows 0 and 2 share row 0 of it, rows 1 and
  /// 3 share row 1, and so on.
  [[nodiscard]] bool has_chroma_by_field() const { return interlaced && shift_y == 1; }
  /// The row of chroma that belongs to row `y`.
  [[nodiscard]] std::int64_t chroma_row(std::int64_t y) const {
    if (!has_chroma_by_field()) return y >> shift_y;
    const std::int64_t row = y / 4 * 2 + y % 2;
    // Of 6, 10, ... rows, the last has none of its own, and borrows from higher up in its field.
    return row < rows(1) ? row : std::max<std::int64_t>(row - 2, 0);
  }
  [[nodiscard]] std::int64_t row_bytes(int plane) const {
    return columns(plane) * (yuv ? 1 : channels) * (bits > 8 ? 2 : 1);
  }
};

struct Picture {
  PictureFormat format = {};
  std::array<std::byte*, 3> planes = {};
  std::array<std::int64_t, 3> pitches = {};
  std::shared_ptr<void> owner = {};  ///< Keeps the planes alive.
  double time = 0;
  double duration = 0;
  bool fitted = false;  ///< As `VideoFrame::fitted`.
  /// What the coded frame held and this lacks, as a noun phrase, unless an earlier frame held it
  /// too.
  std::string loss = {};
  std::int64_t skipped = 0;  ///< How many the decoder has left out just before it.

  [[nodiscard]] std::byte* row(int plane, std::int64_t y) const {
    return planes[plane] + y * pitches[plane];
  }
};

/// Hands out pictures of one size. Their memory comes back when their last copy ends, which may be
/// on any thread, and after the pool itself has ended.
class PicturePool {
 public:
  [[nodiscard]] Picture take(const PictureFormat& format) {
    Picture picture{format};
    std::array<std::int64_t, 4> offsets{};
    for (int plane = 0; plane < format.planes(); ++plane) {
      // Codecs may touch whole vectors and whole blocks, beyond the last column and row.
      picture.pitches[plane] = padded(format.row_bytes(plane));
      offsets[plane + 1] = offsets[plane] + picture.pitches[plane] * padded(format.rows(plane) + 1);
    }
    Block* block = spare_or_new(offsets[format.planes()] / kAlignment);
    picture.owner = std::shared_ptr<Block>(block, [spares = spares_](Block* used) {
      const std::scoped_lock lock(spares->mutex);
      spares->blocks.emplace_back(used);
    });
    for (int plane = 0; plane < format.planes(); ++plane) {
      picture.planes[plane] = reinterpret_cast<std::byte*>(block) + offsets[plane];
    }
    return picture;
  }

 private:
  static constexpr std::int64_t kAlignment = 64;
  struct alignas(kAlignment) Block {
    std::array<std::byte, kAlignment> bytes;
  };
  struct Spares {
    std::mutex mutex;
    std::vector<std::unique_ptr<Block[]>> blocks;
  };

  static std::int64_t padded(std::int64_t count) {
    return (count + kAlignment - 1) / kAlignment * kAlignment;
  }

  Block* spare_or_new(std::int64_t count) {
    const std::scoped_lock lock(spares_->mutex);
    if (spares_->blocks.empty()) return new Block[count];
    Block* block = spares_->blocks.back().release();
    spares_->blocks.pop_back();
    return block;
  }

  std::shared_ptr<Spares> spares_ = std::make_shared<Spares>();
};

}  // namespace pixfuse::video
