// Reads, by the byte, the words of the first tile that belong to no run: a few at each edge of the
// image, or all of them when it is made smaller.
#pragma once

#include "cuda/kernels/stored.hpp"

namespace pixfuse::cuda::device {

template <class First, class Points, class Out>
class Gather {
 public:
  /// A thread keeps to one word of several rows, so that it looks its samples up once.
  static PIXFUSE_INLINE void run(const Block& block, const ReadData& read, const Columns& columns,
                                 Points points, Out out) {
    const Span words = load(block.table(columns.gathers) + grid_x());
    const u32 count = words.count;
    const u32 groups = greatest(kThreads / greatest(count, 1U), 1U);

    PIXFUSE_KEEP_LOOP
    for (u32 task = thread_index(); task < count * groups; task += kThreads) {
      const u32 word = words.first + task % count;
      const int x = load(block.table(columns.xs) + word);
      const Places from = load(block.table(columns.from) + word);
      PIXFUSE_KEEP_LOOP
      for (int row = task / count * kBatch; row < First::kRows; row += groups * kBatch) {
        read_rows(block, read, from, x, row, points, out.from(x, First::kY + row));
      }
    }
  }

 private:
  static constexpr int kRatio = Points::kRatio;
  static constexpr int kBatch = kRatio == 1 ? 2 : 1;

  template <class To>
  static PIXFUSE_INLINE void read_rows(const Block& block, const ReadData& read, const Places& from,
                                       int x, int first, Points points, To to) {
    const Stored image = block.stored(First::kSlot);
    int rows[kBatch];
    Words<kRatio> stored[kBatch];
    PIXFUSE_UNROLL
    for (int i = 0; i < kBatch; ++i) {
      const bool exists = First::kRows % kBatch == 0 || first + i < First::kRows;
      rows[i] = exists ? load(rows_from(block, read, first) + i) : kSkip;
      stored[i] = load_samples(settled(in_row(image, image.data, rows[i])), from);
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < kBatch; ++i) {
      if (rows[i] == kSkip) continue;
      u32 word = points(stored[i]).word[0];
      if ((rows[i] | from.sample[0] | from.sample[1] | from.sample[2] | from.sample[3]) < 0) {
        word = with_fills(block, read, word, x, rows[i], from);
      }
      to.put(0, i, Words<1>{word});
    }
  }

  static PIXFUSE_INLINE Words<kRatio> load_samples(const u8* row, const Places& from) {
    const auto byte = [&](int i) -> u32 {
      return load(row + static_cast<u32>(greatest(from.sample[i / kRatio], 0)) + i % kRatio);
    };
    Words<kRatio> words;
    PIXFUSE_UNROLL
    for (int i = 0; i < kRatio; ++i) {
      words.word[i] = pack_bytes<0>(byte(4 * i), byte(4 * i + 1), byte(4 * i + 2), byte(4 * i + 3));
    }
    return words;
  }

  static PIXFUSE_INLINE u32 with_fills(const Block& block, const ReadData& read, u32 word, int x,
                                       int row, const Places& from) {
    PIXFUSE_UNROLL
    for (int i = 0; i < kWordBytes; ++i) {
      const int code = least(row, from.sample[i]);
      if (code >= 0) continue;
      const u8* fill = fill_of(block, read, code) + First::phase(x);
      word = select_bits(0xffU << 8 * i, load(reinterpret_cast<const u32*>(fill)), word);
    }
    return word;
  }
};

}  // namespace pixfuse::cuda::device
