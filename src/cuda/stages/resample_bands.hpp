// The weights of a resampling, as banded matrices for the tensor cores.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "cuda/stages/band.hpp"
#include "primitives/resample.hpp"

namespace pixfuse::cuda {

/// The results of a strip, along either axis.
inline constexpr int kStripSide = 16;
/// The terms of each of their sums that one band holds.
inline constexpr int kBandTerms = 2 * kSliceTerms;

/// For each of a strip's results, the places of its taps and their weights.
using StripTaps = std::array<std::vector<std::pair<int, int>>, kStripSide>;

/// The samples of one axis that a strip is for. The axis has `stride` of them for each position.
struct StripSamples {
  std::int64_t first = 0;
  int stride = 1;
  /// Those that are needed. The others, and those outside the result, get no taps.
  std::int64_t begin = first;
  std::int64_t end = first + kStripSide;
};

StripTaps taps_of(const AxisFilter& filter, Type type, const StripSamples& samples);

/// In order, and each once.
std::vector<int> places_of(const StripTaps& taps);

/// Divides the weights by the factor that leaves each a single digit. Returns 1 if there is none.
device::u32 take_factor(StripTaps& taps);

/// Turns each tap's place into its term.
template <class TermOf>
StripTaps as_terms(StripTaps taps, TermOf term_of) {
  for (auto& result : taps) {
    for (auto& [place, weight] : result) place = static_cast<int>(term_of(place));
  }
  return taps;
}

/// Where each lane takes 8 samples of a row that lie side by side.
inline int sample_of_term(int term) {
  return term % kSliceTerms / 4 * 8 + term / kSliceTerms * 4 + term % 4;
}

/// As `row_of_term`, for both slices of a band.
inline int row_of_either_term(int term) {
  return term / kSliceTerms * kSliceTerms + row_of_term(term % kSliceTerms);
}

inline int planes_of(const Format& format) { return format.planar ? format.channels : 1; }

/// Bands take 100 bytes or more for each sample along a side of the source or the result.
inline bool has_room_for_bands(const Resample& resample) {
  return std::max({resample.x.source, resample.x.size, resample.y.source, resample.y.size}) <=
         1 << 15;
}

/// The bands of a stage. The strips of many ratios repeat each other's, and then share them.
class Bands {
 public:
  /// A band has so many planes of signed digits, base 256.
  explicit Bands(int planes) : planes_(planes) {}

  /// Each tap's place is its term, from 0. The functions renumber the rows and the terms of operand
  /// A. Gives the index of the first band, and their number.
  device::Span add(const StripTaps& taps, int (*result_of)(int), int (*term_of)(int));

  /// By band, plane and lane.
  [[nodiscard]] const std::vector<device::Chunk>& chunks() const { return chunks_; }

 private:
  using Key = std::tuple<int, int, StripTaps>;

  int planes_;
  std::vector<device::Chunk> chunks_;
  std::map<Key, device::Span> known_;
};

}  // namespace pixfuse::cuda
