// Finds the sharp frame of a sweep, the sharp photos of a set, and the sharp position of a stage.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/image.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/pipeline.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// How far an answer can be trusted.
enum class FocusStatus {
  ok,
  weak,      ///< There is a peak, but noise may have placed it.
  flat,      ///< There is nothing to focus on.
  edge,      ///< The peak is at an end, so the true one may lie beyond it.
  multiple,  ///< There are rival peaks, as from two layers or from dust on a cover.
};

std::string_view to_string(FocusStatus status) noexcept;

struct FocusResult {
  std::int64_t best = 0;  ///< The frame with the highest score, whatever the status.
  double peak = 0;        ///< In frames, within half a frame of `best`.
  FocusStatus status = FocusStatus::flat;
  double strength = 0;              ///< The peak's height, in units of the curve's own noise.
  std::vector<double> rivals = {};  ///< The other peaks of `multiple`, in frames, highest first.
  std::vector<double> scores = {};
  /// Whether the measure `auto` found stray light, so that the scores are divided by the sweep's
  /// mean level instead of by each frame's.
  bool stray_light = false;
  /// Whether `auto` found a clipped highlight, so that the scores are ratios of fine detail to
  /// coarse.
  bool clipped = false;
  /// The frames that `auto` found the light to have missed. Their scores are NaN.
  std::vector<std::int64_t> unlit = {};
};

/// Judges the scores of frames at even steps. A score that is not finite is passed over.
FocusResult judge_focus(std::span<const double> scores);

struct FocusOptions {
  /// What follows `focus` in a pipeline, such as `ratio` or `smoothed sigma=2`. `auto` is
  /// `smoothed`, checked against the frames' brightness.
  std::string measure = "auto";
  Pipeline pre = {};  ///< Applied to each whole frame first.
  /// The part that is scored, in the pixels of the frame as it is given. It is clipped to it.
  std::optional<Region> region = {};
  /// A grid of cells over that part, each of which is also judged as a sweep of its own.
  int columns = 1;
  int rows = 1;
  Options run = {};  ///< The device, the threads, and the variables of `pre`.
};

/// Scores frames as they come, and keeps only the scores. Frames may differ in size.
class FocusSweep {
 public:
  explicit FocusSweep(const FocusOptions& options = {});

  FocusSweep(FocusSweep&& other) noexcept;
  FocusSweep& operator=(FocusSweep&& other) noexcept;
  ~FocusSweep();

  /// Takes one frame or a batch, in host or device memory. Gives the score of the last.
  /// Pixels that are NaN or infinite take their neighbours' values.
  double add(const ConstView& frames);
  /// Holds the place of a frame that was lost. Its score is NaN.
  void skip();

  /// Of the frames so far, of which there must be one. Throws if so much of a frame is NaN that
  /// it may have been the sharpest.
  [[nodiscard]] FocusResult result() const;
  /// As `result`, for each cell, row by row.
  [[nodiscard]] std::vector<FocusResult> cells() const;

  /// What is scored of a frame: the result of `pre`, cut to the region.
  [[nodiscard]] Image scored_part(const ConstView& frame) const;

 private:
  friend class Autofocus;
  struct State;
  std::unique_ptr<State> state_;
};

/// The result of a sweep whose frames are all in memory.
FocusResult best_focus(const ConstView& stack, const FocusOptions& options = {});

struct Sharpness {
  /// Comparable between scenes, exposures and sizes: see docs/focus.md. It is 0 for a photo that
  /// has nothing but noise to judge by.
  double score = 0;
  Region sharpest = {};  ///< The sharpest part, in the photo's pixels.
};

/// How sharp the sharpest parts of one photo are, when it is viewed whole.
Sharpness sharpness(const ConstView& photo, const Options& options = {});

/// All lengths are in the stage's own units.
struct AutofocusOptions {
  double low = 0;  ///< No move leaves the range from `low` to `high`.
  double high = 0;
  double tolerance = 0;  ///< How near to the peak the search must end; 0 is 1/200 of the range.
  /// At least the slack of the drive. Every position is then reached from this far below it.
  double backlash = 0;
  double resolution = 0;  ///< Positions are its multiples, as 1 for a stepper motor; 0 allows any.
  int max_frames = 60;
  std::optional<double> start = {};  ///< Where the stage returns to if the result is `flat`.
};

struct AutofocusResult {
  struct Sample {
    double position;
    double score;
  };

  double position = 0;  ///< Where the last move left the stage.
  FocusStatus status = FocusStatus::flat;
  std::vector<double> rivals = {};   ///< The other peaks of `multiple`, highest first.
  std::vector<Sample> samples = {};  ///< One for each frame, in the order taken.
};

/// A search for focus that leaves the hardware to its caller:
///
///     Autofocus search({.low = -50, .high = 50});
///     while (const auto move = search.ask()) {
///       stage.move_to(move->position);
///       if (move->grab) search.tell(sweep, camera.grab());
///     }
class Autofocus {
 public:
  struct Move {
    double position;
    bool grab;  ///< Whether `tell` must then be given a frame taken there, or its score.
  };

  explicit Autofocus(const AutofocusOptions& options);

  Autofocus(Autofocus&& other) noexcept;
  Autofocus& operator=(Autofocus&& other) noexcept;
  ~Autofocus();

  /// The next move, or none once the stage is at its final position.
  std::optional<Move> ask();
  /// Adds one frame to `sweep`, which scores it. With the measure `auto`, the search then allows
  /// for stray light, unlit frames and clipped highlights, which a score alone cannot show.
  void tell(FocusSweep& sweep, const ConstView& frame);
  /// A score of your own. Higher is sharper. One that is not finite is never the best.
  void tell(double score);

  /// Once `ask` has given no move.
  [[nodiscard]] AutofocusResult result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pixfuse
