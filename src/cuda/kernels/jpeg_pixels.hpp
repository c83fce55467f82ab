// The kernel from a JPEG's planes to its pixels: libjpeg-turbo's smooth ("fancy") upsampling and
// its colour conversion, and then the turn that EXIF asks for.
//
// A tile is made in shared memory as it is stored, with a word for each pixel. It is then written
// in rows of the upright image.
#pragma once

#include "cuda/kernels/jpeg_tile.hpp"

namespace pixfuse::cuda::device::jpeg {

/// The pixels of a row that a thread makes at once.
inline constexpr int kRun = 8;
/// In words. It is odd, so that a column lies in all banks.
inline constexpr int kTilePitch = kTilePixels + 1;

PIXFUSE_INLINE int byte_at(u32 word, int index) { return permute(word, 0, 0x4440 + index); }

/// One component, for the run of pixels from (x, y) on.
///
/// A pixel takes 3/4 of the nearest sample and 1/4 of the next, along each axis that is smoothed.
/// At an edge, the nearest is the next too. Ties go down and up in turn.
PIXFUSE_INLINE void upsample(const Component& component, int x, int y, int (&run)[kRun]) {
  const i64 pitch = component.blocks_across * kBlockSide;
  const int row = component.zoom_y <= 2 ? y >> (component.zoom_y - 1) : y / component.zoom_y;
  const u8* near = settled(component.plane) + row * pitch;
  if (component.zoom_x == 1 && !component.smooths_y) {
    const Words<2> samples = load(reinterpret_cast<const Words<2>*>(near + x));
    PIXFUSE_UNROLL
    for (int i = 0; i < kRun; ++i) run[i] = byte_at(samples.word[i / 4], i % 4);
    return;
  }

  const int next_row = clamped(y % 2 == 0 ? row - 1 : row + 1, 0, component.height - 1);
  const u8* far = component.smooths_y ? near + (next_row - row) * pitch : near;
  const auto column = [&](int at) { return 3 * load(near + at) + load(far + at); };
  const int last = component.width - 1;
  if (!component.smooths_x) {
    PIXFUSE_UNROLL
    for (int i = 0; i < kRun; ++i) {
      const int at = component.zoom_x == 1 ? x + i : (x + i) / component.zoom_x;
      run[i] = (column(least(at, last)) + 1 + y % 2) >> 2;
    }
    return;
  }

  const int first = x / 2;
  const u32 near_four = load(reinterpret_cast<const u32*>(near + first));
  const u32 far_four = load(reinterpret_cast<const u32*>(far + first));
  int columns[6];
  columns[0] = column(greatest(first - 1, 0));
  PIXFUSE_UNROLL
  for (int i = 0; i < 4; ++i) {
    const int sum = dot(near_four, 3U << 8 * i, byte_at(far_four, i));
    columns[i + 1] = first + i <= last ? sum : columns[i];
  }
  columns[5] = column(least(first + 4, last));
  const int left_bias = component.smooths_y ? 8 : 4;
  const int right_bias = component.smooths_y ? 7 : 8;
  PIXFUSE_UNROLL
  for (int i = 0; i < 4; ++i) {
    run[2 * i] = (3 * columns[i + 1] + columns[i] + left_bias) >> 4;
    run[2 * i + 1] = (3 * columns[i + 1] + columns[i + 2] + right_bias) >> 4;
  }
}

/// JFIF's factors, in 16 bits. Red is the lowest byte.
PIXFUSE_INLINE u32 rgb_of(int luma, int cb, int cr) {
  const int base = luma * 65'536 + 32'768;
  const int red = base + 91'881 * (cr - 128);
  const int green = base - 22'554 * (cb - 128) - 46'802 * (cr - 128);
  const int blue = base + 116'130 * (cb - 128);
  return pack_saturated(red >> 16, green >> 16, pack_saturated(blue >> 16, 0, 0));
}

PIXFUSE_INLINE void make_run(const File& file, int x, int y, u32* pixels) {
  int first[kRun];
  upsample(file.components[0], x, y, first);
  if (file.component_count == 1) {
    PIXFUSE_UNROLL
    for (int i = 0; i < kRun; ++i) pixels[i] = first[i];
    return;
  }
  int second[kRun];
  int third[kRun];
  upsample(file.components[1], x, y, second);
  upsample(file.components[2], x, y, third);
  if (file.is_ycbcr) {
    PIXFUSE_UNROLL
    for (int i = 0; i < kRun; ++i) pixels[i] = rgb_of(first[i], second[i], third[i]);
  } else {
    PIXFUSE_UNROLL
    for (int i = 0; i < kRun; ++i) pixels[i] = first[i] | second[i] << 8 | third[i] << 16;
  }
}

/// A tile along one axis of the upright image.
struct UprightAxis {
  /// For the stored axis of `size` pixels, on which the tile starts at `start`, and its pixels are
  /// `step` words apart.
  static PIXFUSE_INLINE UprightAxis of(int start, int size, int step, bool is_reversed) {
    const int length = least(size - start, kTilePixels);
    if (!is_reversed) return {start, length, 0, step};
    return {size - start - length, length, (length - 1) * step, -step};
  }

  int start;
  int length;
  int first_word;
  int step;
};

/// A thread writes four pixels as whole words. Rows start at any address, so those groups start at
/// a pixel that is aligned, and the last one also takes the pixels before that, byte by byte.
template <int Channels>
PIXFUSE_INLINE void write_tile(const File& file, const u32* tile, UprightAxis x, UprightAxis y) {
  constexpr int kGroups = kTilePixels / 4;
  const i64 pitch = file.pitch;
  u8* corner = settled(file.pixels) + y.start * pitch + x.start * Channels;
  PIXFUSE_KEEP_LOOP
  for (int row = thread_index() / kGroups; row < y.length; row += kThreads / kGroups) {
    u8* to = corner + row * pitch;
    const u32* from = tile + x.first_word + y.first_word + row * y.step;
    const auto address = static_cast<u32>(reinterpret_cast<u64>(to));
    const int first = (Channels == 3 ? address : 0 - address) % 4 + thread_index() % kGroups * 4;
    if (first + 4 <= x.length) {
      const auto pixel = [&](int i) { return from[(first + i) * x.step]; };
      auto* words = reinterpret_cast<u32*>(to + first * Channels);
      if constexpr (Channels == 3) {
        const u32 pixels[4] = {pixel(0), pixel(1), pixel(2), pixel(3)};
        words[0] = permute(pixels[0], pixels[1], 0x4210);
        words[1] = permute(pixels[1], pixels[2], 0x5421);
        words[2] = permute(pixels[2], pixels[3], 0x6542);
      } else {
        words[0] = pixel(0) | pixel(1) << 8 | pixel(2) << 16 | pixel(3) << 24;
      }
      continue;
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int at = (first + i) % kTilePixels;
      if (at >= x.length) continue;
      const u32 pixel = from[at * x.step];
      PIXFUSE_UNROLL
      for (int c = 0; c < Channels; ++c) to[at * Channels + c] = pixel >> 8 * c;
    }
  }
}

PIXFUSE_INLINE void make_pixels(const Batch& batch) {
  constexpr int kRuns = kTilePixels / kRun;
  const FileTile place = FileTile::of(batch);
  const File& file = place.file;
  const int tiles_across = (file.width + kTilePixels - 1) / kTilePixels;
  const int left = place.number % tiles_across * kTilePixels;
  const int top = place.number / tiles_across * kTilePixels;

  auto* tile = reinterpret_cast<u32*>(shared_memory(0));
  const int x = thread_index() % kRuns * kRun;
  const int rows = left + x < file.width ? least(file.height - top, kTilePixels) : 0;
  PIXFUSE_KEEP_LOOP
  for (int y = thread_index() / kRuns; y < rows; y += kThreads / kRuns)
    make_run(file, left + x, top + y, tile + y * kTilePitch + x);
  sync_block();

  // Bit `n` is for EXIF's orientation `n`.
  const auto is_among = [&](u32 orientations) {
    return (orientations >> file.orientation & 1) != 0;
  };
  const auto across = UprightAxis::of(left, file.width, 1, is_among(0b1'1000'1100));
  const auto down = UprightAxis::of(top, file.height, kTilePitch, is_among(0b0'1101'1000));
  const bool swaps = is_among(0b1'1110'0000);
  if (file.component_count == 1) {
    write_tile<1>(file, tile, swaps ? down : across, swaps ? across : down);
  } else {
    write_tile<3>(file, tile, swaps ? down : across, swaps ? across : down);
  }
}

}  // namespace pixfuse::cuda::device::jpeg
