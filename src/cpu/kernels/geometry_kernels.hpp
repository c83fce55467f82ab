// The kernels that move pixels, and those that make pixels between others.
#pragma once

#include <array>

#include "cpu/kernels/numbers.hpp"
#include "primitives/scalar/taps.hpp"

namespace pixfuse::cpu {

/// Takes bytes from anywhere in the vector at `from` to the vector at `to`, all of which is
/// written. Bytes can move only within a block, and lanes anywhere, so it has three steps. A vector
/// of one block needs only the picks.
struct Shuffle {
  static constexpr int kMostBytes = kLeastRun;
  static constexpr int kBlockBytes = 16;
  static constexpr int kLaneBytes = 4;

  [[nodiscard]] bool moves_like(const Shuffle& other) const {
    return picks == other.picks && deal == other.deal && pack == other.pack;
  }

  std::int32_t from = 0;
  std::int32_t to = 0;
  std::array<Byte, kMostBytes / kLaneBytes> deal = {};  ///< First, the source of each lane.
  std::array<Byte, kMostBytes / kLaneBytes> pack = {};  ///< Last, the source of each lane.
  std::array<Byte, kMostBytes> picks = {};  ///< In between, the source of each byte in its block.
};

/// A shuffle that repeats along a row, and takes a few whole pixels each time.
struct RepeatedShuffle {
  std::array<Shuffle, 2> of_input = {};
  std::array<Byte, Shuffle::kMostBytes> is_second = {};  ///< Not 0 for the bytes that it gives.
  std::array<int, 2> in_step = {};
  int out_step = 0;
};

struct MoveKernels {
  int vector_bytes;
  /// Unlike `memcpy`, it also fetches the rows that will follow.
  void (*copy)(const Byte* in, Byte* out, Index count);
  /// `ahead` says where to fetch the rows that will follow `row`. It stores nothing from `end` on.
  void (*shuffle)(std::span<const Shuffle> shuffles, const Byte* row, Index ahead, Byte* out,
                  Index end);
  /// `ahead` says the same of `first`. `second` may be null.
  void (*repeat_shuffle)(const RepeatedShuffle& shuffle, const Byte* first, const Byte* second,
                         Index ahead, Byte* out, Index times);
};

/// The rows that are resampled together. Turned on their side, each sample's place along the row
/// holds a vector of them, and a tap is one product for all.
inline constexpr int kBundle = 16;

/// The footprint of one result of resampling.
struct Blend {
  Index first;
  std::span<const std::int32_t> weights;
};

/// The other way along a row, for few taps. A group of results fills the lanes of a vector of sums,
/// and each tap's samples for all of them lie in one vector of the row.
struct RowTaps {
  /// The rows that share the loads of the weights.
  static constexpr int kRows = 4;
  /// The weight of a tap that a result of `f32` lacks. A 0 would make a NaN of an infinity.
  static constexpr std::int32_t kAbsent = INT32_MIN;

  struct Group {
    std::int32_t from;  ///< The byte where the first tap's vector starts.
    std::int32_t to;    ///< The first sample of the results. All its lanes are stored.
  };

  std::span<const Group> groups;
  Index taps;  ///< Even for `u16`.
  Index pixel_bytes;
  /// For each group: the byte of each lane's sample in the vector, and then their weights, by tap.
  const std::int32_t* numbers;
};

template <class T>
bool is_mean_of_two(std::span<const std::int32_t> weights) {
  constexpr std::int32_t kHalf = 1 << (scalar::kWeightBits<T> - 1);
  return weights.size() == 2 && weights[0] == kHalf && weights[1] == kHalf;
}

template <class T>
struct ResampleKernels {
  /// `bundle[i * kBundle + r] = rows[r][i]`, and back.
  void (*bundle)(const T* const* rows, T* bundle, Index count);
  void (*unbundle)(const T* bundle, T* const* rows, Index count);

  /// From one bundle to another. `origin` is the column of the first pixel of `in`.
  using Along = void (*)(std::span<const Blend> blends, const T* in, Index origin, int channels,
                         T* out);
  using Down = void (*)(Terms<T> rows, const std::int32_t* weights, int channels, T* out,
                        Index pixels);
  /// The second of each weighs colours by alpha.
  std::array<Along, 2> along;
  std::array<Down, 2> down;

  /// For `RowTaps::kRows` rows. Those of `out` must have room for one more vector. `ahead` says
  /// where to fetch the row that will take the place of each.
  void (*along_upright)(const RowTaps& taps, const T* const* rows, const Index* ahead,
                        T* const* out);

  /// For blends that are each the mean of the next two pixels: along two rows, which may be the
  /// same, and then between them. By the number of channels.
  std::array<void (*)(const T* upper, const T* lower, T* out, Index pixels), 5> halve = {};
};

/// The two taps of a result of `opencv_linear`, which may be one sample twice.
struct TapPair {
  std::array<int, 2> places;
  std::array<u16, 2> weights;
};

/// `scalar::OpenCvPasses`
struct TapPairKernels {
  /// `origin` is the column of the first pixel of `in`.
  void (*pairs_along)(std::span<const TapPair> taps, const u8* in, Index origin, int channels,
                      u16* out);
  void (*pairs_down)(const u16* upper, const u16* lower, const TapPair& taps, u8* out, Index count);
};

/// Where a run of a warp's pixels lies in the source.
struct WarpRun {
  static constexpr int kMost = 128;
  alignas(64) std::array<int, kMost> column;
  alignas(64) std::array<int, kMost> row;
  alignas(64) std::array<f32, kMost> across;
  alignas(64) std::array<f32, kMost> down;
  /// In bytes, from the first pixel's place to each. Set by `find_offsets`.
  alignas(64) std::array<int, kMost> offset;
  int count;
  /// No column or row lies beyond these.
  std::array<int, 2> least;
  std::array<int, 2> greatest;
};

/// The samples around each pixel of such a run: upper left, upper right, lower left, lower right.
/// With one channel, each right one lies beside its left one instead, so that one move takes both.
template <class T>
struct Corners {
  alignas(64) std::array<std::array<T, (WarpRun::kMost + 16) * 4>, 4> samples;
};

template <class T>
struct WarpKernels {
  void (*locate)(const scalar::Projection& projection, int x, int y, WarpRun& run);
  /// The same for a run that goes down from that pixel.
  void (*locate_down)(const scalar::Projection& projection, int x, int y, WarpRun& run);
  void (*find_offsets)(int pitch, int pixel_bytes, WarpRun& run);
  /// Both touch exactly their run of results. The second weighs colours by alpha.
  std::array<void (*)(const WarpRun& run, const Corners<T>& corners, int channels, T* out), 2>
      interpolate;
};

/// Between interleaved channels and a run for each. Runs are counted in pixels.
template <class T>
struct PlaneKernels {
  void (*split)(const T* in, int channels, T* const* planes, Index count);
  void (*merge)(const T* const* planes, int channels, T* out, Index count);
  /// Gives one run to every channel.
  void (*repeat)(const T* in, int channels, T* out, Index count);
};

}  // namespace pixfuse::cpu
