// Points whose kernels are plain loops take a row in chunks that stay in the first cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/limits.hpp"
#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

inline constexpr Index kChunkPixels = 256;

/// A number for each sample of a chunk.
template <class T>
struct alignas(kCacheLine) Chunk : std::array<T, kChunkPixels * kMaxChannels> {
  /// Spells out a value for each channel, so that kernels need not know of channels.
  template <class Values>
  void repeat(const Values& values, int channels) {
    for (Index i = 0; i < kChunkPixels * channels; i += channels) {
      for (int c = 0; c < channels; ++c) (*this)[i + c] = static_cast<T>(values[c]);
    }
  }
};

/// Calls `body(first, pixels)`. No chunk is shorter than `kLeastRun`, unless the row is.
template <class Body>
void for_each_chunk(Index pixels, Body body, Index most = kChunkPixels) {
  for (Index first = 0; first < pixels;) {
    const Index left = pixels - first;
    const Index count = left <= most ? left : std::min(most, left - kLeastRun);
    body(first, count);
    first += count;
  }
}

/// Does for a chunk what `look_ahead` does for a vector, and returns its address.
template <class AnyByte>
AnyByte* chunk_at(AnyByte* row, Index first, Index pixels, Index pixel_bytes) {
  for (Index i = 0; i < pixels * pixel_bytes; i += kCacheLine)
    fetch(row, first * pixel_bytes + i + kLookAhead);
  return row + first * pixel_bytes;
}

}  // namespace pixfuse::cpu
