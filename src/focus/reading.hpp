// What is kept of a frame, or of one cell of it, once its pixels are gone.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "pixfuse/focus.hpp"

namespace pixfuse::focus {

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

/// All but `score` and `missing` are only measured for `auto`, in shares of the type's white.
struct Reading {
  double score = kUnknown;
  double level = kUnknown;          ///< The mean.
  double coarse_energy = kUnknown;  ///< As `energy`, at a quarter of the size.
  /// The highest level that two neighbours share, as no hot pixel does. It is 0 unless it is far
  /// above the mean.
  double highlight = 0;
  double brightest = 0;  ///< At a quarter of the size. Only for a grid.
  double missing = 0;    ///< The share of the pixels that were NaN or infinite.

  /// The mean squared gradient: the score of `smoothed` before its division by the level.
  [[nodiscard]] double energy() const { return score * level * level; }
  /// Fine detail over coarse. It is 1/4 for a sharp edge, and 16 for white noise.
  [[nodiscard]] double fineness() const { return energy() / coarse_energy; }
};

struct FrameReadings {
  Reading whole;
  std::vector<Reading> cells = {};  ///< Row by row; only for a grid.
};

/// Takes the readings of frames.
class Meter {
 public:
  /// Refuses a wrong measure or grid. It uses no other option.
  explicit Meter(const FocusOptions& options);

  /// The number of cells; 0 with no grid.
  [[nodiscard]] int cells() const { return columns_ * rows_ > 1 ? columns_ * rows_ : 0; }

  /// Pixels that are NaN or infinite take their neighbours' values.
  [[nodiscard]] FrameReadings read(const ConstView& frame, Options run);

 private:
  /// It stops at a score that is not finite.
  [[nodiscard]] FrameReadings read_as_it_is(const ConstView& frame, Options run);
  [[nodiscard]] std::vector<Reading> cell_scores_of(const ConstView& frame,
                                                    const Options& run) const;
  [[nodiscard]] FrameReadings read_with_holes(const ConstView& frame, Options run);
  void read_coarse_detail(const ConstView& gray, Options run, FrameReadings& readings);
  [[nodiscard]] const Pipeline& to_gray(const Format& format) const;

  bool automatic_;
  int columns_;
  int rows_;
  // A pipeline keeps its plans, so these are made once.
  Pipeline score_;
  Pipeline cell_scores_;
  Pipeline gray_ = Pipeline().gray();
  Pipeline flattened_gray_ = Pipeline().flatten().gray();
  Pipeline stats_ = Pipeline().stats();
  Pipeline highlights_ = Pipeline().erode({2, 1}).stats();
  Pipeline as_floats_ = Pipeline().convert(Type::f32, {{"scale", 1}});
  Pipeline energy_ = Pipeline().gaussian(1).focus("tenengrad");
  Pipeline coarse_energy_ = as_floats_.then(energy_);
  Pipeline cell_energies_;
  Pipeline shrink_;  ///< For frames of `shrink_format_`.
  Format shrink_format_;
  std::optional<Image> gray_frame_;  ///< Its memory serves frame after frame.
};

}  // namespace pixfuse::focus
