// Resampling along rows that stay upright, for footprints of few taps.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "cpu/region.hpp"
#include "cpu/stages/rows/buffer.hpp"

namespace pixfuse::cpu {

/// The table behind a `RowTaps`, for the columns of one strip.
class RowTapsTable {
 public:
  /// With more, bundles are quicker at any ratio.
  static constexpr Index kMostTaps = 24;
  /// For the object, and the slack of its buffer.
  static constexpr Index kLeastBytes = 3 << 10;
  /// How much a stage keeps of the tables of its other strips.
  static constexpr Index kMostKeptBytes = 2 << 20;

  /// `source` holds the footprints of all the `blends`. Nothing if bundles would be quicker.
  static std::optional<RowTapsTable> of(std::span<const Blend> blends, Span source,
                                        const Format& input, int vector_bytes);

  /// For so many samples of results, from so many of the source.
  static double most_bytes(double results, double source, double taps);

  [[nodiscard]] RowTaps taps() const { return {groups_, taps_, pixel_bytes_, numbers_.data()}; }
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::vector<RowTaps::Group> groups_;
  Index taps_ = 0;
  Index pixel_bytes_ = 0;
  Index bytes_ = 0;
  Buffer<std::int32_t> numbers_;
};

}  // namespace pixfuse::cpu
