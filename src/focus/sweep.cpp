#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "engine/memory_needed.hpp"
#include "engine/view_checks.hpp"
#include "focus/light.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {
namespace {

constexpr std::string_view kAutomatic = "auto";

Pipeline focus_step(const std::string& measure, const std::string& more = "") {
  if (measure.find_first_of("|#\n") != measure.npos || measure.find("grid") != measure.npos) {
    fail(Category::argument, "'", measure,
         "' is more than a measure; give its name and parameters, as in 'smoothed sigma=2'");
  }
  return Pipeline::parse(concat("focus ", measure == kAutomatic ? "smoothed" : measure, more));
}

/// The box that holds a region once a pipeline has moved it.
Region moved(const Region& region, const std::array<double, 9>& m) {
  constexpr double kFar = 1e15;
  double left = kFar;
  double top = kFar;
  double right = -kFar;
  double bottom = -kFar;
  for (const std::int64_t column : {region.x, region.x + region.width}) {
    for (const std::int64_t row : {region.y, region.y + region.height}) {
      // The matrix is for pixel centres, and these are corners.
      const double x = static_cast<double>(column) - 0.5;
      const double y = static_cast<double>(row) - 0.5;
      const double w = m[6] * x + m[7] * y + m[8];
      const double to_x = std::clamp((m[0] * x + m[1] * y + m[2]) / w + 0.5, -kFar, kFar);
      const double to_y = std::clamp((m[3] * x + m[4] * y + m[5]) / w + 0.5, -kFar, kFar);
      left = std::min(left, to_x);
      right = std::max(right, to_x);
      top = std::min(top, to_y);
      bottom = std::max(bottom, to_y);
    }
  }
  return {std::llround(left), std::llround(top), std::max(std::llround(right - left), 1LL),
          std::max(std::llround(bottom - top), 1LL)};
}

/// The part of a region that lies in a frame.
Region clipped(const Region& region, const Format& frame) {
  const auto end = [](std::int64_t start, std::int64_t length, std::int64_t size) {
    return start < 0 ? std::min(start + length, size) : start + std::min(length, size - start);
  };
  const std::int64_t x = std::max<std::int64_t>(region.x, 0);
  const std::int64_t y = std::max<std::int64_t>(region.y, 0);
  const std::int64_t right = end(region.x, region.width, frame.width);
  const std::int64_t bottom = end(region.y, region.height, frame.height);
  if (right <= x || bottom <= y) {
    fail(Category::argument, "the region at ", region.x, ',', region.y, " lies outside the ",
         frame.width, 'x', frame.height, " frame; move it inside");
  }
  return {x, y, right - x, bottom - y};
}

}  // namespace

struct FocusSweep::State {
  FocusOptions options;
  Pipeline whole;
  Pipeline grid;
  Pipeline level = Pipeline().gray().stats();
  std::vector<double> scores = {};
  std::vector<double> levels = {};       ///< Only for `auto`.
  std::vector<double> cell_scores = {};  ///< Frame by frame; only for a grid.

  [[nodiscard]] bool has_grid() const { return options.columns * options.rows > 1; }

  /// A view into the frame itself, or else into `storage`.
  /// `run` loses the memory that this takes.
  ConstView scored_part(const ConstView& frame, std::optional<Image>& storage, Options& run) const {
    if (frame.format().planar || options.pre != Pipeline()) {
      if (!is_gpu(frame.device()))
        set_aside(options.pre.output_format(frame.format(), run).frame_bytes(), run);
      storage = options.pre.run(frame, run);
    }
    const ConstView all = storage ? std::as_const(*storage).view() : frame;
    if (!options.region) return all;
    const Region box = clipped(moved(clipped(*options.region, frame.format()),
                                     options.pre.transform(frame.format(), options.run)),
                               all.format());
    return regions(all, {&box, 1}).front();
  }

  void add(const ConstView& frame) {
    std::optional<Image> storage;
    Options run = options.run;
    // The next power of two is room for the vector to grow, and seldom changes the plans' key.
    const std::size_t kept = cell_scores.size() + options.columns * options.rows;
    if (has_grid())
      set_aside(static_cast<std::int64_t>(2 * std::bit_ceil(kept) * sizeof(double)), run);
    const ConstView part = scored_part(frame, storage, run);
    // Nothing is kept until every measurement has succeeded.
    const double score = whole.measure(part, run).values.front();
    std::vector<double> cells;
    if (has_grid()) cells = grid.measure(part, run).values;
    if (options.measure == kAutomatic) levels.push_back(level.measure(part, run).at("mean[0]"));
    scores.push_back(score);
    cell_scores.insert(cell_scores.end(), cells.begin(), cells.end());
  }
};

FocusSweep::FocusSweep(const FocusOptions& options) {
  if (options.pre.measures()) {
    fail(Category::pipeline,
         "the steps before the focus measure end in a measurement; take it out");
  }
  if (options.region && (options.region->width < 1 || options.region->height < 1)) {
    fail(Category::argument, "a region's width and height must be at least 1");
  }
  state_ = std::make_unique<State>(
      State{options, focus_step(options.measure),
            focus_step(options.measure, concat(" grid=", options.columns, 'x', options.rows))});
}

FocusSweep::FocusSweep(FocusSweep&& other) noexcept = default;
FocusSweep& FocusSweep::operator=(FocusSweep&& other) noexcept = default;
FocusSweep::~FocusSweep() = default;

double FocusSweep::add(const ConstView& frames) {
  for (std::int64_t i = 0; i < frames.frames(); ++i) state_->add(frames.frame(i));
  return state_->scores.back();
}

void FocusSweep::skip() {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  State& state = *state_;
  state.scores.push_back(kNone);
  if (state.options.measure == kAutomatic) state.levels.push_back(kNone);
  if (state.has_grid())
    state.cell_scores.resize(state.scores.size() * state.options.columns * state.options.rows,
                             kNone);
}

FocusResult FocusSweep::result() const {
  if (state_->levels.empty()) return judge_focus(state_->scores);
  return focus::judge_with_levels(state_->scores, state_->levels);
}

std::vector<FocusResult> FocusSweep::cells() const {
  if (!state_->has_grid()) return {result()};
  const int count = state_->options.columns * state_->options.rows;
  std::vector<FocusResult> results;
  std::vector<double> scores(state_->scores.size());
  for (int cell = 0; cell < count; ++cell) {
    for (std::size_t i = 0; i < scores.size(); ++i)
      scores[i] = state_->cell_scores[i * count + cell];
    results.push_back(judge_focus(scores));
  }
  return results;
}

Image FocusSweep::scored_part(const ConstView& frame) const {
  std::optional<Image> storage;
  Options run = state_->options.run;
  const ConstView part = state_->scored_part(frame, storage, run);
  return Pipeline().run(part, run);
}

FocusResult best_focus(const ConstView& stack, const FocusOptions& options) {
  FocusSweep sweep(options);
  sweep.add(stack);
  return sweep.result();
}

}  // namespace pixfuse
