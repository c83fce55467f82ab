// Turns the positions that a search wants into moves that take up the stage's slack.
#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "focus/search.hpp"
#include "focus/sweep_state.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {
namespace {

constexpr int kFewestFrames = 4;
constexpr double kTolerancesInRange = 200;
constexpr double kMostTolerancesInRange = 1e9;

AutofocusOptions checked(AutofocusOptions options) {
  const double range = options.high - options.low;
  if (!std::isfinite(range) || range <= 0) {
    fail(Category::argument, "the range from ", options.low, " to ", options.high,
         " has no room to search; give two finite ends, the lower first");
  }
  if (!(options.resolution >= 0 && options.resolution <= range / 3)) {
    fail(Category::argument, "the resolution is ", options.resolution,
         "; it must be from 0 up to a third of the range, ", range);
  }
  if (options.tolerance == 0) options.tolerance = range / kTolerancesInRange;
  if (!(options.tolerance > range / kMostTolerancesInRange && options.tolerance < range)) {
    fail(Category::argument, "the tolerance is ", options.tolerance,
         "; it must be less than the range, ", range, ", and more than a billionth of it");
  }
  if (!(options.backlash >= 0 && options.backlash < range)) {
    fail(Category::argument, "the backlash is ", options.backlash,
         "; it must be at least 0, and less than the range, ", range);
  }
  if (options.max_frames < kFewestFrames) {
    fail(Category::argument, "a search needs at least ", kFewestFrames, " frames, not ",
         options.max_frames);
  }
  if (options.start && !(*options.start >= options.low && *options.start <= options.high)) {
    fail(Category::argument, "the start, ", *options.start, ", is outside the range from ",
         options.low, " to ", options.high, "; widen the range to hold it");
  }
  options.tolerance = std::max(options.tolerance, options.resolution);
  return options;
}

}  // namespace

struct Autofocus::State {
  explicit State(const AutofocusOptions& options) : options(options), search(options) {}

  AutofocusOptions options;
  focus::Search search;
  std::optional<double> position;  ///< Of the last move.
  bool awaits_score = false;
  bool ended = false;

  void expect_frame() const {
    if (awaits_score) return;
    fail(Category::argument, "no frame was asked for; call tell() only after a move with grab set");
  }

  void record(const focus::Reading& reading) {
    awaits_score = false;
    search.record(reading);
  }
};

Autofocus::Autofocus(const AutofocusOptions& options)
    : state_(std::make_unique<State>(checked(options))) {}

Autofocus::Autofocus(Autofocus&& other) noexcept = default;
Autofocus& Autofocus::operator=(Autofocus&& other) noexcept = default;
Autofocus::~Autofocus() = default;

std::optional<Autofocus::Move> Autofocus::ask() {
  State& state = *state_;
  if (state.awaits_score) {
    fail(Category::argument, "the frame at ", *state.position,
         " has no score yet; call tell() before the next ask()");
  }
  const std::optional<double> next = state.search.next();
  const double target = next.value_or(state.search.result().position);
  if (!next && state.position == target) {
    state.ended = true;
    return std::nullopt;
  }
  // The search starts at the low end, so from then on the slack is only lost by a move down.
  const AutofocusOptions& options = state.options;
  const double run_up =
      options.backlash > 0
          ? focus::reachable(options, target - options.backlash - options.resolution / 2)
          : target;
  const bool overshoots = state.position && target < *state.position && run_up < target;
  state.position = overshoots ? run_up : target;
  state.awaits_score = next && !overshoots;
  return Move{*state.position, state.awaits_score};
}

void Autofocus::tell(FocusSweep& sweep, const ConstView& frame) {
  state_->expect_frame();
  if (frame.frames() != 1)
    fail(Category::argument, "a search takes one frame at a time, not ", frame.frames());
  sweep.add(frame);
  state_->record(sweep.state_->frames.back());
}

void Autofocus::tell(double score) {
  state_->expect_frame();
  state_->record({score});
}

AutofocusResult Autofocus::result() const {
  if (!state_->ended) {
    fail(Category::argument, "the search has not ended; call ask() until it gives no move");
  }
  return state_->search.result();
}

}  // namespace pixfuse
