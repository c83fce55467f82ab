// The least or greatest sample of a large disk or rectangle, at a cost in step with its side.
//
// The window's rows are chords, which get no longer from the middle out. So a warp takes the rows
// in that order, and widens its running result by a pixel on each side as often as the next chord
// is shorter. Each row has then been widened to its own chord by the end.
//
// Widening moves whole words, since a word holds no neighbours. The image is cut into bands, one
// above the other, and a word has the sample at the same place in each. A first launch packs those
// words, with the border, in strips that are as wide as a warp holds.
#pragma once

#include "cuda/kernels/rank.hpp"
#include "cuda/kernels/sweeps.hpp"

namespace pixfuse::cuda::device {

/// A lane holds `Run` neighbouring words of a strip. A row of `kBetween` has each strip of each
/// channel, and in that the lanes' first chunks, their second, and so on.
template <class T, int Run>
struct Strip : Sweep {
 protected:
  static constexpr int kBands = kWordBytes / sizeof(T);
  static constexpr int kChunks = Run / 4;

  static PIXFUSE_INLINE int lane() { return thread_index() % kLanes; }
  static PIXFUSE_INLINE int warp() { return thread_index() / kLanes; }
  static PIXFUSE_INLINE int band_rows(const Block& block) {
    return (block.height + kBands - 1) / kBands;
  }
  static PIXFUSE_INLINE Chunk* chunks_of(const Block& block, int row) {
    return block.stored(kBetween).row<Chunk>(row) + grid_x() * kChunks * kLanes + lane();
  }

  PIXFUSE_INLINE int channel() const { return grid_x() % channels; }
  /// The results in a row of a strip, and the column of its first.
  PIXFUSE_INLINE int results() const { return kLanes * Run - (width - 1); }
  PIXFUSE_INLINE int left() const { return grid_x() / channels * results(); }
};

/// A warp packs `kPackedRows` rows of a strip. Only a border with a `Fill` has columns and rows
/// that are not the image's.
template <class T, int Run, bool Fill>
struct PackBands : Strip<T, Run> {
  PIXFUSE_INLINE void run(const Block& block) const {
    constexpr int kBands = Strip<T, Run>::kBands;
    const int band_rows = this->band_rows(block);
    const int first = (block.top * kWarps + this->warp()) * kPackedRows;
    const int end = least(first + kPackedRows, band_rows + this->height - 1);
    const int channel = this->channel();
    PIXFUSE_KEEP_LOOP
    for (int chunk = 0; chunk < this->kChunks; ++chunk) {
      int columns[4];
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i)
        columns[i] = this->column_at(block, this->left() + this->lane() * Run + chunk * 4 + i);
      for (int y = first; y < end; ++y) {
        Chunk words{};
        PIXFUSE_UNROLL
        for (int band = 0; band < kBands; ++band) {
          const int row = this->row_at(block, band * band_rows + y);
          const T* samples = block.stored(kImage).row<const T>(row) + channel;
          PIXFUSE_UNROLL
          for (int i = 0; i < 4; ++i) {
            const T sample =
                load(Fill ? this->template sample_at<T>(block, columns[i], row, channel)
                          : samples + static_cast<u32>(columns[i] * this->channels));
            words.word[i] |= rank_key(sample) << band * 8 * sizeof(T);
          }
        }
        this->chunks_of(block, y)[chunk * kLanes] = words;
      }
    }
  }
};

/// A warp makes one row of a strip, in every band.
template <class T, int Run, bool Greatest>
struct ChordByChord : Strip<T, Run> {
  PIXFUSE_INLINE void run(const Block& block) const {
    const int y = block.top * kWarps + this->warp();
    if (y >= this->band_rows(block)) return;
    Running running;
    PIXFUSE_UNROLL
    for (int i = 0; i < kPhases * Run; ++i) running[i / Run][i % Run] = Greatest ? 0 : ~0U;

    const int* widenings = reinterpret_cast<const int*>(block.table(this->taps));
    const i64 pitch = block.stored(kBetween).pitch / kChunkBytes;
    const Chunk* upper = this->chunks_of(block, y + (this->height - 1) / 2);
    const Chunk* lower = this->chunks_of(block, y + this->height / 2);
    PIXFUSE_KEEP_LOOP
    for (int pair = 0; 2 * pair < this->height; ++pair, upper -= pitch, lower += pitch) {
      const int times = load(widenings + pair);
      take_rows(upper, lower, running);
      PIXFUSE_KEEP_LOOP
      for (int i = 0; i < times; ++i) widen<true>(running);
    }
    if (this->width % 2 == 0) widen<false>(running);
    store_row(block, y, running);
  }

 private:
  /// As in `Lanes`: bytes are compared as the high ones of 16-bit halves.
  static constexpr int kPhases = Lanes<T>::kPhases;
  using Running = u32[kPhases][Run];

  static PIXFUSE_INLINE u32 best(u32 a, u32 b, u32 c) {
    return Greatest ? Lanes<T>::high(a, b, c) : Lanes<T>::low(a, b, c);
  }

  static PIXFUSE_INLINE void take_rows(const Chunk* upper, const Chunk* lower, Running& running) {
    PIXFUSE_UNROLL
    for (int chunk = 0; chunk < Run / 4; ++chunk) {
      const Chunk a = load(upper + chunk * kLanes);
      const Chunk b = load(lower + chunk * kLanes);
      PIXFUSE_UNROLL
      for (int i = 0; i < 4 * kPhases; ++i) {
        u32& word = running[i / 4][chunk * 4 + i % 4];
        word = best(word, a.word[i % 4] << i / 4 * 8, b.word[i % 4] << i / 4 * 8);
      }
    }
  }

  /// By the next word, and with `Both` by the last one too. The strip's ends become nonsense.
  template <bool Both>
  PIXFUSE_INLINE void widen(Running& running) const {
    const u32 lane = this->lane();
    PIXFUSE_UNROLL
    for (u32(&words)[Run] : running) {
      u32 before = Both ? exchange(words[Run - 1], lane ^ (lane - 1) % kLanes) : 0;
      const u32 after = exchange(words[0], lane ^ (lane + 1) % kLanes);
      PIXFUSE_UNROLL
      for (int i = 0; i < Run; ++i) {
        const u32 own = words[i];
        words[i] =
            best(Both ? before : own, own, i + 1 < Run ? words[least(i + 1, Run - 1)] : after);
        before = own;
      }
    }
  }

  /// Through shared memory, so that neighbouring lanes store neighbouring samples.
  PIXFUSE_INLINE void store_row(const Block& block, int y, const Running& running) const {
    constexpr int kBands = Strip<T, Run>::kBands;
    auto* row = reinterpret_cast<u32*>(shared_memory(0)) + this->warp() * kLanes * Run;
    PIXFUSE_UNROLL
    for (int i = 0; i < Run; ++i) {
      row[this->lane() * Run + i] =
          kPhases == 1 ? running[0][i] : permute(running[kPhases - 1][i], running[0][i], 0x7351);
    }
    sync_warp();
    const int band_rows = this->band_rows(block);
    const int count = least(this->results(), block.width - this->left());
    const Stored result = block.stored(kResult);
    T* first = result.row<T>(y) + this->left() * this->channels + this->channel();
    for (int x = this->lane(); x < count; x += kLanes) {
      const u32 word = row[x + (this->width - 1) / 2];
      u8* place = reinterpret_cast<u8*>(first + x * this->channels);
      PIXFUSE_UNROLL
      for (int band = 0; band < kBands; ++band, place += band_rows * result.pitch) {
        if (y + band * band_rows < block.height)
          *reinterpret_cast<T*>(place) = from_rank_key<T>(word >> band * 8 * sizeof(T));
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
