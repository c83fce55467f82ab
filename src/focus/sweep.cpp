#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "engine/memory_needed.hpp"
#include "engine/view_checks.hpp"
#include "focus/light.hpp"
#include "focus/sweep_state.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {
namespace {

using focus::Reading;

/// A difference in the share of missing pixels that no score can feel.
constexpr double kFewMissing = 0.01;
/// A hole may have held this many times its share of the detail.
constexpr double kMostDetailInHole = 3;
/// A cell is reached by the frame's highlight if it is ever this share as bright.
constexpr double kReachedByHighlight = 0.7;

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

/// Refuses a result that the pixels which were filled in may have decided. They can only have
/// lowered a score, and would then have moved the top to the next frame.
void check_missing(std::span<const Reading> readings, const FocusResult& result) {
  const auto refuse = [&](std::int64_t frame) {
    fail(Category::argument, std::ceil(100 * readings[frame].missing), "% of frame ", frame,
         " is NaN or infinite, so the sharpest frame cannot be told; score a region that has "
         "numbers in every frame, or leave that frame out");
  };
  const std::int64_t best = result.best;
  if (readings[best].missing == 1) refuse(best);
  for (const std::int64_t next : {best - 1, best + 1}) {
    if (next < 0 || next == std::ssize(readings)) continue;
    const double excess = readings[next].missing - readings[best].missing;
    const double safe_below = result.scores[best] * (1 - kMostDetailInHole * excess);
    if (excess > kFewMissing && !(result.scores[next] < safe_below)) refuse(next);
  }
}

bool stray_light_in(std::span<const Reading> readings) {
  std::vector<double> frames(readings.size());
  std::iota(frames.begin(), frames.end(), 0);
  return focus::shows_stray_light(readings, frames);
}

double brightest_of(std::span<const Reading> readings) {
  return std::ranges::max(readings, {}, &Reading::brightest).brightest;
}

}  // namespace

ConstView FocusSweep::State::scored_part(const ConstView& frame, std::optional<Image>& storage,
                                         Options& run) const {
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

void FocusSweep::State::add(const ConstView& frame) {
  std::optional<Image> storage;
  Options run = options.run;
  // The next power of two is room for the vector to grow, and seldom changes the plans' key.
  if (meter.cells() > 0) {
    const std::size_t room = 2 * std::bit_ceil(cells.size() + meter.cells());
    set_aside(static_cast<std::int64_t>(room * sizeof(Reading)), run);
  }
  const ConstView part = scored_part(frame, storage, run);
  const focus::FrameReadings readings = meter.read(part, run);
  frames.push_back(readings.whole);
  cells.insert(cells.end(), readings.cells.begin(), readings.cells.end());
}

FocusSweep::FocusSweep(const FocusOptions& options) {
  if (options.pre.measures()) {
    fail(Category::pipeline,
         "the steps before the focus measure end in a measurement; take it out");
  }
  if (options.pre.output_names().size() > 1) {
    fail(Category::pipeline,
         "the steps before the focus measure must give one image; take their outputs out");
  }
  if (options.region && (options.region->width < 1 || options.region->height < 1)) {
    fail(Category::argument, "a region's width and height must be at least 1");
  }
  state_ = std::make_unique<State>(State{options, focus::Meter(options)});
}

FocusSweep::FocusSweep(FocusSweep&& other) noexcept = default;
FocusSweep& FocusSweep::operator=(FocusSweep&& other) noexcept = default;
FocusSweep::~FocusSweep() = default;

double FocusSweep::add(const ConstView& frames) {
  for (std::int64_t i = 0; i < frames.frames(); ++i) state_->add(frames.frame(i));
  return state_->frames.back().score;
}

void FocusSweep::skip() {
  state_->frames.emplace_back();
  state_->cells.resize(state_->frames.size() * state_->meter.cells());
}

FocusResult FocusSweep::result() const {
  if (state_->frames.empty()) return judge_focus({});
  std::vector<Reading> frames = state_->frames;
  std::vector<std::int64_t> unlit = focus::drop_unlit(frames);
  FocusResult result = focus::judge_readings(frames, stray_light_in(frames));
  result.unlit = std::move(unlit);
  check_missing(frames, result);
  return result;
}

std::vector<FocusResult> FocusSweep::cells() const {
  const int count = state_->meter.cells();
  if (count == 0 || state_->frames.empty()) return {result()};
  // The light is that of the whole frame, which shows it better than a cell does.
  std::vector<Reading> frames = state_->frames;
  const std::vector<std::int64_t> unlit = focus::drop_unlit(frames);
  const bool stray_light = stray_light_in(frames);
  const double bright = kReachedByHighlight * brightest_of(frames);

  std::vector<FocusResult> results;
  std::vector<Reading> readings(frames.size());
  for (int cell = 0; cell < count; ++cell) {
    for (std::size_t i = 0; i < frames.size(); ++i) readings[i] = state_->cells[i * count + cell];
    for (const std::int64_t i : unlit) readings[i] = {};
    if (brightest_of(readings) >= bright) {
      for (std::size_t i = 0; i < frames.size(); ++i) readings[i].highlight = frames[i].highlight;
    }
    results.push_back(focus::judge_readings(readings, stray_light || stray_light_in(readings)));
    results.back().unlit = unlit;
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
