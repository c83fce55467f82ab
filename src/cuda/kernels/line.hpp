// A weighted mean of `u16` along one axis, as a product with a banded matrix on the tensor cores.
//
// This is long multiplication as in wide_separable.hpp, with taps of three bytes that add up to
// 2^24. Each place has sums of its own. So the band can be loaded a piece at a time, and its length
// costs no registers.
//
// A warp takes a strip of 16 samples by 16 rows, as two sets of 8 lines. Term `4 t + i` is sample
// or row `8 (i / 2) + 2 t + i % 2` of its slice.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// A lane's four terms of one slice, for each set: the low bytes, and the high ones.
struct LineTerms {
  u32 plane[2][2];
};

/// Set `s` is rows `8 s` to `8 s + 7`. The host numbers the band's rows so that lane `4 g + t` ends
/// with word `g` of rows `2 t` and `2 t + 1` of each set.
template <int Lead>
struct AlongRows {
  template <class In>
  static PIXFUSE_INLINE auto first_terms(In in, int x, int y, u32 lane) {
    return in.from(x - 2 * Lead + lane % 4 * kWordBytes, y + lane / 4);
  }

  template <int Pitch>
  static PIXFUSE_INLINE LineTerms terms(Cursor<Pitch> from, int slice) {
    LineTerms terms;
    PIXFUSE_UNROLL
    for (int set = 0; set < 2; ++set) {
      const u32 first = from.template at<u32>(2 * slice * kChunkBytes, 8 * set);
      const u32 second = from.template at<u32>((2 * slice + 1) * kChunkBytes, 8 * set);
      terms.plane[set][0] = permute(first, second, 0x6420);
      terms.plane[set][1] = permute(first, second, 0x7531);
    }
    return terms;
  }

  template <class Out>
  static PIXFUSE_INLINE void put(Out out, int x, int y, u32 lane, const int (&means)[2][4]) {
    const auto results = out.from(x + lane / 4 * kWordBytes, y + lane % 4 * 2);
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      results.template at<u32>(0, i / 2 * 8 + i % 2) =
          permute(means[i / 2][i % 2], means[i / 2][i % 2 + 2], 0x5410);
    }
  }
};

/// The sets are the even samples and the odd ones. Lane `4 g + t` reads word `g / 2` of chunk
/// `g % 2`, and so ends with word `t` of both chunks of rows `g` and `g + 8`.
template <int Lead>
struct DownColumns {
  template <class In>
  static PIXFUSE_INLINE auto first_terms(In in, int x, int y, u32 lane) {
    return in.from(x + lane / 8 * kWordBytes + lane / 4 % 2 * kChunkBytes, y - Lead + lane % 4 * 2);
  }

  template <int Pitch>
  static PIXFUSE_INLINE LineTerms terms(Cursor<Pitch> from, int slice) {
    const auto word = [&](int row) -> u32 { return from.template at<u32>(0, 16 * slice + row); };
    const u32 words[4] = {word(0), word(1), word(8), word(9)};
    LineTerms terms;
    PIXFUSE_UNROLL
    for (int set = 0; set < 2; ++set) {
      const u32 upper = permute(words[0], words[1], set == 0 ? 0x5140 : 0x7362);
      const u32 lower = permute(words[2], words[3], set == 0 ? 0x5140 : 0x7362);
      terms.plane[set][0] = permute(upper, lower, 0x5410);
      terms.plane[set][1] = permute(upper, lower, 0x7632);
    }
    return terms;
  }

  template <class Out>
  static PIXFUSE_INLINE void put(Out out, int x, int y, u32 lane, const int (&means)[2][4]) {
    const auto results = out.from(x + lane % 4 * kWordBytes, y + lane / 4);
    PIXFUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      results.template at<u32>(i % 2 * kChunkBytes, i / 2 * 8) =
          permute(means[0][i], means[1][i], 0x5410);
    }
  }
};

/// The band has so many `Pairs` of slices.
template <class Strips, class Axis, int Pairs>
struct Line : LineData {
  template <class In, class Out>
  PIXFUSE_INLINE void run(const Block& block, In in, Out out) const {
    const u32 lane = thread_index() % kLanes;
    const Words<4>* mine = block.table(bands) + lane;
    sync_block();

    PIXFUSE_KEEP_LOOP
    for (u32 strip = thread_index() / kLanes; strip < Strips::kCount; strip += kWarps) {
      const int x = Strips::x(strip);
      const int y = Strips::y(strip);
      const auto from = Axis::first_terms(in, x, y, lane);
      int sums[2][kPlaces][4] = {};
      add_pair(sums, mine, from, 0);
      PIXFUSE_KEEP_LOOP
      for (int pair = 1; pair < Pairs; ++pair) add_pair(sums, mine, from, pair);

      int means[2][4];
      PIXFUSE_UNROLL
      for (int set = 0; set < 2; ++set) {
        PIXFUSE_UNROLL
        for (int i = 0; i < 4; ++i) {
          const auto& of = sums[set];
          const int third = of[2][i] + ((of[1][i] + (of[0][i] >> 8)) >> 8);
          means[set][i] = of[3][i] + ((third + 0x80) >> 8);
        }
      }
      Axis::put(out, x, y, lane, means);
    }
  }

 private:
  static constexpr int kPlaces = kLineDigits + 1;

  template <int Pitch>
  static PIXFUSE_INLINE void add_pair(int (&sums)[2][kPlaces][4], const Words<4>* bands,
                                      Cursor<Pitch> from, int pair) {
    const LineTerms first = Axis::terms(from, 2 * pair);
    const LineTerms second = Axis::terms(from, 2 * pair + 1);
    PIXFUSE_UNROLL
    for (int digit = 0; digit < kLineDigits; ++digit) {
      const Words<4> band = load(bands + (pair * kLineDigits + digit) * kLanes);
      PIXFUSE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int set = i % 2;
        const int plane = i / 2;
        multiply_two_slices<Signed::neither>(sums[set][digit + plane], {band.word[0], band.word[1]},
                                             {band.word[2], band.word[3]}, first.plane[set][plane],
                                             second.plane[set][plane]);
      }
    }
  }
};

}  // namespace pixfuse::cuda::device
