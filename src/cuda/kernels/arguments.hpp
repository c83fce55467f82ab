// The data that the host gives to kernels. Both sides compile this file.
//
// A kernel's one argument is a row of these records, a `Frames` first. Each is aligned to 8 bytes,
// so the host can lay the row out without knowing the kernel's type for it.
//
// No file in this folder includes anything from outside it: NVRTC has no standard library, and
// users' machines have no toolkit.
#pragma once

namespace pixfuse::cuda::device {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i64 = long long;

inline constexpr int kThreads = 256;
inline constexpr int kLanes = 32;
inline constexpr int kWarps = kThreads / kLanes;

/// Samples move in words of 4 bytes, and in chunks of 16.
inline constexpr int kWordBytes = 4;
inline constexpr int kChunkBytes = 16;

/// `N` words, aligned for the widest access that can move them.
template <int N>
struct alignas(N % 4 == 0 ? 16 : (N % 2 == 0 ? 8 : 4)) Words {
  u32 word[N];
};
using Chunk = Words<4>;

/// An array in device memory, as a byte offset from `Frames::tables`.
template <class Entry>
struct Table {
  i64 offset;
};

/// What changes from one launch to the next.
struct alignas(8) Frames {
  const u8* input;
  u8* output;  ///< For a reduction, one `double` per frame.
  const u8* tables;
  i64 input_pitch;
  i64 output_pitch;
  i64 input_frame_pitch;
  i64 output_frame_pitch;
  int width;  ///< Of the result, in pixels.
  int height;
  int first_block_row;  ///< A grid has at most 65,535 rows, so a tall image takes several.
  int input_aligned;    ///< Whether every row starts on a chunk boundary.
  int output_aligned;
};

/// In the tables of `ReadData`, an entry that is not negative is a place in the stored image. A
/// negative one is a fill code of `plan::Addressing`, or this, for what need not be read.
inline constexpr int kSkip = -2147483647 - 1;

/// A fill, repeated so that it starts afresh on a chunk boundary with any number of channels.
struct Fill {
  Chunk chunks[3];
};

/// The four samples of one word. None is `kSkip`.
struct alignas(16) Places {
  int sample[kWordBytes];
};

struct alignas(8) Span {
  u32 first;
  u32 count;
};

/// Where the columns of each block's first tile come from.
struct Columns {
  Span all_runs;        ///< Columns of blocks that have nothing to gather.
  Table<int> chunks;    ///< Per column of blocks, the offset in a stored row of each chunk's run.
  Table<Chunk> orders;  ///< Beside those, the order of its samples, if the read shuffles.
  Table<Span> gathers;  ///< Per column of blocks, its words that belong to no run:
  Table<int> xs;        ///< where each goes in the tile,
  Table<Places> from;   ///< and the offsets of its samples in a stored row.
};

struct alignas(8) ReadData {
  Table<int> rows;    ///< From the top row of the first tile.
  Table<Fill> fills;  ///< At `-1 - code`.
  Columns aligned;    ///< For aligned rows, if `runs_aligned`.
  Columns unaligned;  ///< Its runs keep a chunk's distance from both ends of a row.
  int runs_aligned;   ///< Whether every run starts on a chunk boundary of its row.
};

struct alignas(8) MixData {
  u32 pairs[5];  ///< Entry `i` has the doubled weights of channels `i - 1` and `i`, 16 bits each.
};

/// Each value is repeated in all four bytes.
struct alignas(8) CompareData {
  u32 level;
  u32 level_low_bits;
  u32 invert;
};

enum class Edge { mirror, symmetric, replicate, constant };

struct alignas(8) PatchData {
  Edge edge;
  u32 fill;  ///< A byte per channel.
};

/// The constants of a division: see quotient.hpp.
struct Divisor {
  i64 addend;  ///< The bias times the multiplier.
  int multiplier;
  int shift;
};

struct alignas(8) SeparableData {
  Table<Words<2>> row_band;  ///< Operand A, by slice and then lane.
  Table<Words<2>> column_band;
  Divisor divisor;
};

struct alignas(8) DenseData {
  Table<u32> bands;  ///< Operand B, by plane, kernel row, slice and lane.
  Divisor divisor;
};

struct alignas(8) UntiledData {
  Table<int> columns;  ///< The column read at `x + i`; negative where the fill is.
  Table<int> rows;
  Table<i64> taps;
  Table<i64> fill;  ///< Per channel.
  i64 bias;
  i64 divisor;
  int width;  ///< Of the window.
  int height;
  int channels;
  Table<int> column_counts;  ///< For `shrink`: the columns inside the window at each `x`.
  Table<int> row_counts;
};

}  // namespace pixfuse::cuda::device
