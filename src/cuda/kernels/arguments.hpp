// The data that the host gives to kernels. Both sides compile this file.
//
// A kernel's one argument is a row of these records, a `Frames` first. Each is aligned to 8 bytes,
// so the host can lay the row out without knowing the kernel's type for it.
//
// The files of this folder include only each other and primitives/scalar: NVRTC has no standard
// library, and users' machines have no toolkit.
#pragma once

#include "primitives/scalar/warping.hpp"

namespace pixfuse::cuda::device {

using namespace scalar;  // NOLINT(google-build-using-namespace)

inline constexpr int kThreads = 256;
inline constexpr int kLanes = 32;
inline constexpr int kWarps = kThreads / kLanes;

/// Which operand of a product on the tensor cores has signed bytes.
enum class Signed { neither, a, b };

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

/// An image in device memory, or a row of totals or values, for each frame.
struct Buffer {
  u8* data;
  i64 pitch;
  i64 frame_pitch;
  int aligned;  ///< Whether every row starts on a chunk boundary.
};

inline constexpr int kSlots = 8;

/// What changes from one launch to the next.
struct alignas(8) Frames {
  Buffer buffers[kSlots];  ///< A stage names the slots that it uses in its type.
  const u8* tables;
  int width;  ///< Of the result, in pixels.
  int height;
  int first_block_row;  ///< A grid has at most 65,535 rows, so a tall image takes several.
  int blocks_across;    ///< In a batch of mixed sizes, the grid may have more.
  int blocks_down;
};

/// As the library's `NumberType`.
enum class NumberKind { f32, f64, i32, i64 };

/// A number for each frame of the grid, in device memory.
struct NumberTerm {
  const u8* data;  ///< Null for none.
  i64 pitch;
  NumberKind type;
};

/// A `Number`, with the terms that the host knows already in its constant.
struct NumberData {
  double constant;
  NumberTerm plus;
  NumberTerm minus;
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

/// The blocks whose first tile is a plain rectangle of the stored image, and so needs no table.
struct Interior {
  Span lefts;  ///< Of their origins.
  Span tops;
  int first_byte;  ///< Where the tile starts, for the first of those.
  int first_row;
  int row_step;  ///< 1 or -1.
};

struct alignas(8) ReadData {
  Interior interior;
  Table<int> rows;    ///< From the top row of the first tile.
  Table<Fill> fills;  ///< At `-1 - code`.
  Columns aligned;    ///< For aligned rows, if `runs_aligned`.
  Columns unaligned;  ///< Its runs keep a chunk's distance from both ends of a row.
  int runs_aligned;   ///< Whether every run starts on a chunk boundary of its row.
};

/// The blocks of a frame share out a row of places, some of which stand for stored rows.
struct alignas(8) AheadData {
  u64 places_per_block;  ///< With 32 fraction bits.
  u32 blocks;            ///< In a frame.
  u32 lead_blocks;       ///< A block asks for the share of one that is this much later.
  u32 lead_frames;
  u32 first_place;  ///< Of the first stored row.
  u32 rows;
  u32 first_row;
  u32 row_step;  ///< 1, or -1 as an unsigned number.
  u32 first_byte;
  u32 bytes;
};

struct alignas(8) MixData {
  u32 pairs[5];  ///< Entry `i` has the doubled weights of channels `i - 1` and `i`, 16 bits each.
};

/// Each value is repeated in all four bytes.
struct alignas(8) CompareData {
  static CompareData of(ByteTest test) {
    const u32 level = test.level * 0x01010101U;
    return {level, level & 0x7f7f7f7fU, test.invert ? ~0U : 0U};
  }

  u32 level;
  u32 level_low_bits;
  u32 invert;
};

enum class Edge { mirror, symmetric, replicate, wrap, constant };

struct alignas(8) PatchData {
  Edge edge;
  u8 fill[16];  ///< One pixel.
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
  /// What each sum starts as, four times. Were it one number, the compiler would copy it into four
  /// registers before every product.
  Table<Words<4>> starts;
  Divisor divisor;
  /// The 256 that high bytes are worth, as two factors, if both products stay within a byte.
  u32 high_factor;
  u32 band_factor;
};

struct alignas(8) WideSeparableData {
  Table<Words<2>> row_bands;  ///< Operand A, by digit, slice and lane.
  Table<Words<2>> column_bands;
  Divisor divisor;  ///< For a division by 2^32, the multiplier is 1.
};

/// The bytes of a tap.
inline constexpr int kLineDigits = 3;

struct alignas(8) LineData {
  Table<Words<4>> bands;  ///< Operand A, by pair of slices, digit and lane.
};

struct alignas(8) DenseData {
  Table<Words<2>> bands;  ///< Operand B, by plane, pair of slices and lane.
  Divisor divisor;
};

enum class Division {
  high_word,  ///< By 2^32, for sums that can neither be negative nor saturate.
  shift,      ///< By a power of two; for `f32`, by 1.
  divide,     //
  by_count,   ///< By the number of pixels inside the image.
};

/// What turns the sum of a `Linear` or a `RealLinear` into a sample.
struct alignas(8) BlendData {
  i64 bias;
  i64 divisor;
  int shift;
  int absolute;
  float real_divisor;
  float offset;
  int left, top, right, bottom;  ///< The window's reach.
};

/// Sauvola's test, and its numbers for a first try in floats.
struct alignas(8) LocalThresholdData {
  static LocalThresholdData of(const Sauvola& test) {
    // The floats' errors add up to no more than 30 units in the last place of these terms.
    constexpr double kError = 0x1p-18;
    const double gain = test.gain * test.gain;
    return {test,
            static_cast<float>(test.count),
            static_cast<float>(test.keep),
            static_cast<float>(gain * test.count),
            static_cast<float>(gain),
            static_cast<float>(kError * test.keep * test.keep),
            static_cast<float>(kError * gain * test.count + 0x1p-120)};
  }

  Sauvola test;
  float count;
  float keep;
  float of_squares;  ///< These two give the spread, times the square of the gain.
  float of_sum;
  float doubt;  ///< These two bound the error, over the square of the sum.
  float doubt_of_squares;
};

struct alignas(8) MixingData {
  int weights[4];
};

struct alignas(8) ComparingData {
  float level;
  int invert;
};

struct alignas(8) LookUpData {
  Table<u8> samples;  ///< The result for each value.
};

struct alignas(8) ExceedsData {
  u32 lift;  ///< 2^15 less the least difference that passes, in both halves.
};

/// Where a block's part of a remap's input starts, by the block's column and row in the grid.
struct alignas(8) OriginsData {
  Table<int> lefts;
  Table<int> tops;
  int width;  ///< Of that input.
  int height;
};

/// How one word of a remap's result is made from up to three words of a row of its input tile.
struct alignas(16) MovedWord {
  int from[3];
  u32 order;  ///< The low half picks from the first two, and the high half from that and the third.
  u32 keep;   ///< A mask of the bytes that are not fill.
  u32 fill;
};

struct alignas(8) MoveData {
  Table<MovedWord> words;  ///< Per column of blocks.
  Table<int> rows;         ///< Per row of blocks; negative for the fill.
};

inline constexpr int kBatchRows = 8;
/// Stands for the weight of an `f32` sample that is no tap, since 0 times infinity is not 0.
inline constexpr int kNoTap = kSkip;

/// Stored rows that a resampling block filters together, and the rows of its result that need them.
struct alignas(16) RowBatch {
  int rows[kBatchRows];
  int first_result;
  int result_count;
  int weights;  ///< An index into `batch_weights`, which has an entry for each of those results.
};

struct alignas(8) ResampleData {
  Table<Span> columns;           ///< The taps of each column, from `first_column` on.
  Table<int> column_weights;     ///< By tap, and then by column.
  Table<Span> batches_of_block;  ///< Per row of blocks.
  Table<RowBatch> batches;
  Table<Words<kBatchRows>> batch_weights;
  int first_column;
  int column_count;

  int keeps_width;
  int keeps_height;
};

/// One frame, of a size of its own.
struct SourceFrame {
  const u8* data;
  i64 pitch;
  i64 plane_pitch;  ///< From one channel to the next, if they lie in planes.
  int width;
  int height;
};

/// A row of four or five numbers for each result.
struct BoxTable {
  const u8* data;  ///< Null if the results are of whole frames.
  i64 pitch;
  i64 step;  ///< From one number of a row to the next.
  NumberKind type;
  int has_index;    ///< Whether a row starts with the index of its frame.
  int has_corners;  ///< Whether it ends in the far corner, and not in a width and a height.
};

/// So few records are part of a kernel's arguments, which saves copying them to the GPU.
inline constexpr int kFewSources = 16;

/// What each run tells a `Fit`.
struct alignas(8) SourcesData {
  const SourceFrame* records;  ///< Null if they are `few`.
  BoxTable boxes;
  i64 first;  ///< The frame or box of the launch's first result.
  int record_count;
  SourceFrame few[kFewSources];
};

struct alignas(8) StoredFramesData {
  int width;
  int height;
};

struct alignas(8) FitData {
  Fitting fitting;
  u8 fill[16];  ///< One pixel.
};

/// The rows that a thread of a `Fit` filters along their length together.
inline constexpr int kFitBatch = 8;
/// The most rows that it holds between its passes.
inline constexpr int kFitRows = 192;
/// It has room for so many weights, for a tile with so many columns or rows.
constexpr int fit_weights_for(int results) { return greatest(9 * results, 640); }
/// Up to so many taps always fit that room, and it is very slow for those that do not.
inline constexpr int kMostFitTaps = 160;

/// The bands of one axis of a strip. Each has 32 terms.
struct alignas(16) BandSpan {
  /// Where its terms start. In `BandedResampleData`: the first stored byte, a multiple of 8, or the
  /// first batch of rows. In `StagedResampleData`: the first copied byte, or slice of 16 rows.
  u32 start;
  u32 count;
  u32 first_band;
  u32 factor;  ///< Of all the weights. Above 1, they have one plane.
};

struct alignas(8) BandedResampleData {
  Table<BandSpan> columns;  ///< By block and then strip.
  Table<BandSpan> rows;
  Table<Chunk> batches;  ///< Eight for each: stored rows `g`, `g + 8`, `g + 16` and `g + 24` of it.
  Table<Chunk> bands;    ///< By band, plane and lane.
  u32 row_bytes;
  u32 plane_rows;
};

struct alignas(8) StagedResampleData {
  Table<Span> extents;      ///< Per column of blocks and round, the bytes of a row that it reads.
  Table<int> rows;          ///< Per row of blocks, those rows. The last is repeated.
  Table<int> slice_counts;  ///< Per row of blocks, in 16 rows.
  Table<BandSpan> across;   ///< By block, round and strip.
  Table<BandSpan> down;     ///< By block and strip.
  Table<Chunk> bands;       ///< By band, plane and lane.
  Table<Words<4>> halves;   ///< The half that rounds a sum, four times: see `SeparableData`.
  u32 plane_rows;
  u32 row_bytes;
};

/// Of a resampling's weight, base 256.
constexpr int weight_digits(int sample_bytes) { return 2 + sample_bytes; }

/// A band may reach past the end of the last row, with weights of 0.
constexpr int staged_batch_bytes(int pitch, int rows) { return pitch * rows + 6 * kChunkBytes; }
/// The rows of a batch that are copied at once. It divides their number.
constexpr int staged_copy_groups(int chunks, int rows) {
  int groups = least(kThreads / chunks, rows);
  while (rows % groups != 0) --groups;
  return groups;
}

struct SamplerData {
  int width;
  int height;
  Edge edge;
  float fill[4];
};

struct alignas(8) WarpData {
  SamplerData source;
};

/// An affine warp within one strip, in fixed point.
struct RoughCourse {
  static constexpr int kFractionBits = 23;
  /// In units of the last bit, for a place up to 16 pixels each way from one that was exact.
  static constexpr int kMostError = 21;

  static RoughCourse of(const Projection& projection) {
    constexpr double kMostStep = 7.5;
    RoughCourse course{{}, true, true};
    for (int i = 0; i < 6; ++i) {
      const double entry = projection.matrix[i];
      course.is_exact = course.is_exact && 128 * entry == round_down(128 * entry);
      if (i % 3 == 2) continue;
      course.fits = course.fits && magnitude(entry) <= kMostStep;
      if (course.fits)
        course.steps[i / 3][i % 3] = round_half_away<int>(entry * (1 << kFractionBits));
    }
    return course;
  }

  int steps[2][2];  ///< Of the source's column and row, for a pixel across and a pixel down.
  bool fits;
  bool is_exact;  ///< Whether places, and blends of bytes at them, have no rounding at all.
};

/// Where a warp takes one frame's pixels from.
struct WarpCourse {
  /// `overhang` is how far blocks may work outside the result.
  static WarpCourse of(const Projection& projection, Sides result, Sides overhang) {
    const Sides reach{result.width + overhang.width, result.height + overhang.height};
    return {projection, RowCourse::of(projection, result), RoughCourse::of(projection),
            scalar::is_tame(projection, reach), scalar::keeps_axes(projection)};
  }

  Projection projection;
  RowCourse rows;
  RoughCourse rough;
  bool is_tame;
  bool keeps_axes;
};

struct alignas(8) GridData {
  int columns;
  int rows;
};

/// The most that a block of a `Histogram` has.
inline constexpr int kHistogramColumns = 1024;

struct alignas(8) HistogramData {
  int rows;  ///< Of a block.
};

/// The samples in a word of a bit plane of `MedianByPlanes`.
inline constexpr int kPatchWidth = 8;
inline constexpr int kPatchHeight = 4;
/// `RunsAcross` holds the terms for so many runs of taps at a time.
inline constexpr int kStagedRuns = 8;
inline constexpr int kLongestRun = 16;
/// For each warp of `PackBands`.
inline constexpr int kPackedRows = 4;

/// A window that fits no tile, or one axis of it.
struct alignas(8) SweepData {
  Table<int> columns;  ///< The column read at `x + i`; negative for the fill.
  Table<int> rows;     ///< The same, and then the last one again for two of the longest runs.
  Table<u8> taps;      ///< Row by row, as `i64` or `f32`; or the widenings of `ChordByChord`.
  Table<u8> fill;      ///< One pixel.
  int width;           ///< Of the window.
  int height;
  int channels;
  int rank;  ///< Of a median.
};

}  // namespace pixfuse::cuda::device
