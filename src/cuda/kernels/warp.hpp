// An affine or perspective warp, as the source of a pass.
//
// The 32 lanes take 8 by 4 pixels at a time. However those are turned, they lie in few stored rows.
#pragma once

#include "cuda/kernels/edges.hpp"
#include "primitives/scalar/blends.hpp"

namespace pixfuse::cuda::device {

template <class Strips, int Slot, class Pixel, bool Nearest, bool Alpha>
struct Warp : WarpData {
  template <class Out>
  PIXFUSE_INLINE void run(const Block& block, Projection projection, Out out) const {
    const Stored image = block.stored(Slot);
    const int lane = thread_index() % kLanes;
    projection.nearest = Nearest;
    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = Pixel::pixel_at(Strips::x(strip)) + lane % 8;
      PIXFUSE_KEEP_LOOP
      for (int y = Strips::y(strip) + lane / 8; y < Strips::y(strip) + Strips::kRows; y += 4) {
        Between column;
        Between row;
        projection.locate(block.left + x, block.top + y, column, row);
        Taps taps;
        fetch(image, column.index, row.index, taps);
        blend(taps, column.fraction, row.fraction,
              reinterpret_cast<T*>(out.from(x * Pixel::kBytes, y).place));
      }
    }
  }

 private:
  using T = typename Pixel::Sample;
  static constexpr int kChannels = Pixel::kChannels;
  static constexpr int kSide = Nearest ? 1 : 2;
  using Taps = float[kSide][kSide * kChannels];

  /// A whole number in the low bits of this float makes it that much more, which converts it faster
  /// than a cast does.
  static constexpr float kWhole = 0x1p23F;

  /// Where whole words take fewer loads than samples do. They reach 3 bytes further each way.
  static constexpr bool kByWords = sizeof(T) == 1 && kSide * kChannels > 2;
  static constexpr int kMargin = kByWords ? divide_up(6, kChannels) : 0;

  PIXFUSE_INLINE void fetch(const Stored& image, int x, int y, Taps& taps) const {
    if (x >= kMargin && x <= source_width - kSide - kMargin && y >= 0 &&
        y <= source_height - kSide) {
      PIXFUSE_UNROLL
      for (int j = 0; j < kSide; ++j) load_row(image.row<const T>(y + j) + x * kChannels, taps[j]);
      return;
    }
    const int columns[] = {fold(edge, x, source_width), fold(edge, x + 1, source_width)};
    PIXFUSE_UNROLL
    for (int j = 0; j < kSide; ++j) {
      const int row = fold(edge, y + j, source_height);
      PIXFUSE_UNROLL
      for (int i = 0; i < kSide * kChannels; ++i) {
        const int column = columns[i / kChannels];
        const int c = i % kChannels;
        taps[j][i] =
            (row | column) < 0 ? fill[c] : load(image.row<const T>(row) + column * kChannels + c);
      }
    }
  }

  static PIXFUSE_INLINE void load_row(const T* samples, float (&values)[kSide * kChannels]) {
    constexpr int kCount = kSide * kChannels;
    if constexpr (kByWords) {
      constexpr int kWords = divide_up(kCount, kWordBytes);
      const u32 skew = skew_of(samples) % kWordBytes;
      u32 words[kWords + 1];
      PIXFUSE_UNROLL
      for (int i = 0; i <= kWords; ++i)
        words[i] = load(reinterpret_cast<const u32*>(samples - skew) + i);
      PIXFUSE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const u32 word = funnel_right(words[i / 4], words[i / 4 + 1], 8 * skew);
        values[i] = float_of(permute(word, bits_of(kWhole), 0x7650 + i % 4)) - kWhole;
      }
    } else {
      PIXFUSE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const T sample = load(samples + i);
        if constexpr (kIsReal<T>) {
          values[i] = sample;
        } else {
          values[i] = float_of(sample + bits_of(kWhole)) - kWhole;
        }
      }
    }
  }

  static PIXFUSE_INLINE void blend(const Taps& taps, float across, float down, T* result) {
    const auto between = [&](int c) {
      const auto term = [&](int j, int i) {
        const float* pixel = taps[j] + i * kChannels;
        return Alpha && c != kChannels - 1 ? pixel[c] * pixel[kChannels - 1] : pixel[c];
      };
      const auto along = [&](int j) {
        return interpolate<T>(term(j, 0), term(j, kSide - 1), across);
      };
      return Nearest ? term(0, 0) : interpolate<T>(along(0), along(kSide - 1), down);
    };
    PIXFUSE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      const bool weighs = Alpha && c != kChannels - 1;
      result[c] = to_sample<T>(weighs ? real_weighted_colour(between(c), between(kChannels - 1))
                                      : between(c));
    }
  }
};

}  // namespace pixfuse::cuda::device
