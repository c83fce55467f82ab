// Lets memory work while a stage computes.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/kernels/numbers.hpp"

namespace pixfuse::cpu {

/// The rows of images that a strip is about to read and store.
///
/// A kernel that touches an image fetches ahead in it, but no faster than memory delivers, and then
/// memory idles while the row goes through the other stages. So a stage that computes for long
/// fetches the coming rows too, a little at a time.
class ComingRows {
 public:
  /// Kept up to date by the stage that reads or stores the image.
  struct Track {
    const Byte* latest = nullptr;
    Index pitch = 0;
    Index bytes = 0;
  };

  void clear() { tracks_.clear(); }
  void follow(const Track& track) { tracks_.push_back(&track); }

  /// Fetches the parts from `begin` to `end`, out of `all`, of as many rows as the caller makes at
  /// once. They lie beyond those that `look_ahead` is reaching for by now.
  /// Out of line, a compiler would find that it has no effect, and drop the call.
  [[gnu::always_inline]] void fetch_share(int rows, Index begin, Index end, Index all) const {
    for (const Track* track : tracks_) {
      const Index last = track->bytes * end / all;
      for (Index i = track->bytes * begin / all; i < last; i += kCacheLine) {
        for (int row = rows + 1; row <= 2 * rows; ++row)
          fetch(track->latest, row * track->pitch + i);
      }
    }
  }

 private:
  std::vector<const Track*> tracks_;
};

}  // namespace pixfuse::cpu
