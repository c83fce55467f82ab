// Leaves hidden pixels out before a reduction, so that its kernels need not know of alpha.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "core/limits.hpp"
#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

/// Packs the pixels that alpha does not hide, and returns their number. Their alpha becomes 1.
template <int kChannels, class T>
Index pack_visible(const T* in, Index pixels, T* out) {
  Index kept = 0;
  for (const T* end = in + pixels * kChannels; in < end; in += kChannels) {
    // Every pixel is written, and a hidden one then overwritten, since a branch would be
    // mispredicted.
    std::memcpy(out + kept * kChannels, in, kChannels * sizeof(T));
    out[kept * kChannels + kChannels - 1] = 1;
    kept += scalar::hides(in[kChannels - 1]) ? 0 : 1;
  }
  return kept;
}

/// Calls `body(run, pixels)` with the pixels that count, as `Reduce::skips_hidden` defines them.
template <class T, class Body>
void for_each_counted_run(const T* row, Index pixels, int channels, bool skips_hidden, Body body) {
  if (!skips_hidden) return body(row, pixels);
  constexpr Index kAtOnce = 4096 / sizeof(T);
  std::array<T, kAtOnce * kMaxChannels> visible;
  const auto pack = channels == 2 ? pack_visible<2, T> : pack_visible<4, T>;
  for (Index first = 0; first < pixels; first += kAtOnce) {
    const Index kept =
        pack(row + first * channels, std::min(kAtOnce, pixels - first), visible.data());
    if (kept > 0) body(visible.data(), kept);
  }
}

}  // namespace pixfuse::cpu
