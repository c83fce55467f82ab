#include "focus/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "focus/climb.hpp"
#include "focus/curve.hpp"

namespace pixfuse::focus {
namespace {

using Sample = AutofocusResult::Sample;

constexpr int kFirstScan = 7;
constexpr int kFramesToClimb = 8;
/// The ratio of top to floor that is worth climbing without a finer scan.
constexpr double kEvidentRise = 1.8;
/// A reversal of this share of the height may be the foot of a second hill.
constexpr double kSecondHill = 0.15;
/// The share of the hill's height that the last frame may fall short by, besides noise.
constexpr double kShortfall = 0.1;

std::vector<double> scores_by_position(std::vector<Sample> samples) {
  std::ranges::stable_sort(samples, {}, &Sample::position);
  std::vector<double> scores;
  for (const Sample& sample : samples) scores.push_back(sample.score);
  return scores;
}

bool shows_one_hill(std::span<const double> scores) {
  const double top = std::ranges::max(scores);
  const double floor = floor_of(scores);
  return floor > 0 && top >= kEvidentRise * floor &&
         largest_reversal(scores) <= kSecondHill * (top - floor);
}

}  // namespace

double reachable(const AutofocusOptions& options, double position) {
  if (options.resolution > 0) {
    // Dividing by 10 gives the 0.3 that a user would write. Multiplying by 0.1 does not.
    const auto multiple = [&](double count) {
      return options.resolution < 1 ? count / (1 / options.resolution) : count * options.resolution;
    };
    const double count =
        std::round(std::clamp(position, options.low, options.high) / options.resolution);
    const int inward = multiple(count) < options.low ? 1 : multiple(count) > options.high ? -1 : 0;
    position = multiple(count + inward);
  }
  return std::clamp(position, options.low, options.high);
}

Search::Search(const AutofocusOptions& options) : options_(options) {
  scan(std::clamp(options.max_frames / 2, 3, kFirstScan));
}

std::optional<double> Search::next() const {
  if (planned_.empty()) return std::nullopt;
  return planned_.back();
}

void Search::record(const Reading& reading) {
  result_.samples.push_back({planned_.back(), reading.score});
  readings_.push_back(reading);
  planned_.pop_back();
  retake(drop_unlit(readings_));
  correct_scores();
  if (!planned_.empty()) return;
  if (phase_ == Phase::scanning) {
    judge_scan();
  } else if (phase_ == Phase::climbing) {
    step_up();
  } else {
    check(result_.samples.back().score);
  }
}

/// Plans a second try at each position where the light failed.
void Search::retake(std::span<const std::int64_t> unlit) {
  for (const std::int64_t i : unlit) {
    const double position = result_.samples[i].position;
    const auto tries = std::ranges::count(result_.samples, position, &Sample::position) +
                       std::ranges::count(planned_, position);
    const bool may_move = phase_ != Phase::checking || position == result_.position;
    if (tries == 1 && may_move && frames_left() > std::ssize(planned_) + 1)
      planned_.push_back(position);
  }
}

/// Each frame tells more of the light, so all the scores so far are worked out again.
void Search::correct_scores() {
  std::vector<std::size_t> order(readings_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return result_.samples[i].position; });
  std::vector<Reading> readings;
  std::vector<double> positions;
  for (const std::size_t i : order) {
    readings.push_back(readings_[i]);
    positions.push_back(result_.samples[i].position);
  }
  // Half a scan may show a hill that is not there.
  if (planned_.empty() && phase_ != Phase::checking) {
    correction_ = {.stray_light = shows_stray_light(readings, positions)};
    correction_.clipped = is_misled_by_clipping(readings, corrected_scores(readings, correction_));
  }
  const std::vector<double> scores = corrected_scores(readings, correction_);
  for (std::size_t i = 0; i < order.size(); ++i) result_.samples[order[i]].score = scores[i];
}

/// Plans an even grid of `points`, of which an earlier scan has taken every other one.
void Search::scan(int points) {
  const int stride = result_.samples.empty() ? 1 : 2;
  for (int i = points - stride; i >= 0; i -= stride)
    planned_.push_back(
        reachable(options_, std::lerp(options_.low, options_.high, i / (points - 1.0))));
}

void Search::judge_scan() {
  const std::vector<double> scores = scores_by_position(finite_samples());
  const FocusResult verdict = judge_focus(scores);
  const int gaps = static_cast<int>(scores.size()) - 1;
  const double step = (options_.high - options_.low) / gaps;

  const bool evident = shows_one_hill(scores);
  const bool trusted = gaps >= kFirstScan && verdict.status != FocusStatus::flat &&
                       verdict.status != FocusStatus::weak;
  const bool can_refine = gaps + kFramesToClimb <= frames_left() && step > 2 * options_.tolerance;
  if (!evident && !trusted && can_refine) return scan(2 * gaps + 1);

  if (!evident && verdict.status == FocusStatus::flat) {
    result_.position = options_.start.value_or(result_.samples.back().position);
    phase_ = Phase::ended;
    return;
  }
  for (const double rival : verdict.rivals)
    result_.rivals.push_back(reachable(options_, options_.low + rival * step));
  result_.status = !verdict.rivals.empty() ? FocusStatus::multiple
                   : evident || trusted    ? FocusStatus::ok
                                           : FocusStatus::weak;
  phase_ = Phase::climbing;
  step_up();
}

void Search::step_up() {
  const Foothold foothold = climb(finite_samples(), options_.tolerance);
  if (foothold.next && frames_left() > 1) {
    if (const auto position = untried_near(*foothold.next)) return planned_.push_back(*position);
  }

  result_.position = reachable(options_, foothold.peak);
  noise_ = foothold.noise;
  if (result_.status == FocusStatus::ok) {
    const double margin = std::min(foothold.peak - options_.low, options_.high - foothold.peak);
    if (foothold.next) result_.status = FocusStatus::weak;
    if (margin <= options_.tolerance) result_.status = FocusStatus::edge;
  }
  phase_ = Phase::checking;
  planned_.push_back(result_.position);
}

/// A hill that is gone was a flash or a passing object, or else the stage has slipped.
void Search::check(double score) {
  phase_ = Phase::ended;
  const std::vector<double> scores = scores_by_position(finite_samples());
  const double top = std::ranges::max(scores);
  const double allowed = kShortfall * (top - std::ranges::min(scores)) + 4 * noise_ * std::abs(top);
  if (!(score >= top - allowed) && result_.status != FocusStatus::multiple)
    result_.status = FocusStatus::weak;
  if (!correction_.clipped && lamp_explains(readings_, corrected_scores(readings_, correction_))) {
    result_.status = FocusStatus::weak;
    result_.rivals.clear();
  }
}

std::optional<double> Search::untried_near(double position) const {
  for (const int steps : {0, 1, -1, 2, -2, 3, -3}) {
    const double step = std::max(options_.resolution, options_.tolerance / 8);
    const double near = reachable(options_, position + steps * step);
    if (std::ranges::count(result_.samples, near, &Sample::position) == 0) return near;
  }
  return std::nullopt;
}

std::vector<Sample> Search::finite_samples() const {
  double lowest = std::numeric_limits<double>::max();
  for (const Sample& sample : result_.samples) {
    if (std::isfinite(sample.score)) lowest = std::min(lowest, sample.score);
  }
  std::vector<Sample> samples;
  for (auto sample = result_.samples.begin(); sample != result_.samples.end(); ++sample) {
    if (std::isfinite(sample->score)) {
      samples.push_back(*sample);
    } else if (std::ranges::count(sample, result_.samples.end(), sample->position,
                                  &Sample::position) == 1) {
      samples.push_back({sample->position, lowest});
    }
  }
  return samples;
}

int Search::frames_left() const {
  return options_.max_frames - static_cast<int>(result_.samples.size());
}

}  // namespace pixfuse::focus
