#include "focus/light.hpp"

#include <algorithm>
#include <cmath>

#include "focus/curve.hpp"

namespace pixfuse::focus {
namespace {

/// A frame is unlit if its level falls at once to this share of the last lit frame's.
constexpr double kBlackout = 0.1;
/// So is one of noise, under the first share of the full level. A sensor's black level may hold it
/// at up to the second, but it then has far less coarse detail than any lit frame.
constexpr double kDark = 0.25;
constexpr double kDimmed = 0.8;
constexpr double kFarLessDetail = 0.25;
constexpr double kFinenessOfNoise = 4;

constexpr std::size_t kFewestToCompare = 7;
/// How many times smoother the undivided curve must be, to be believed instead.
constexpr double kClearlySmoother = 1.5;

/// Highlights within this share of each other are at one ceiling.
constexpr double kSameCeiling = 0.99;
/// The ratio of two frames' fineness that is more than noise.
constexpr double kClearlyFiner = 1.1;
/// The ratio that convinces even with no dip in the scores, which is the mark of clipping.
constexpr double kFarFiner = 1.4;

/// The ratio of the best frame's score to the worst's that makes a peak real: under a steady lamp,
/// and under any.
constexpr double kLeastRise = 1.05;
constexpr double kAmpleRise = 1.5;

bool is_usable(const Reading& reading) {
  return std::isfinite(reading.energy()) && reading.energy() > 0;
}

/// The second highest, since one frame may have caught a flash. It is 0 where the levels are no
/// amounts of light, as in frames that have had their mean subtracted.
double full_level(std::span<const Reading> readings) {
  std::vector<double> levels;
  for (const Reading& reading : readings) {
    if (std::isfinite(reading.level)) levels.push_back(reading.level);
  }
  if (levels.size() < 2) return 0;
  std::ranges::sort(levels, std::greater());
  const double full = levels[levels.size() > 2 ? 1 : 0];
  return levels.back() < -kDark * full ? 0 : full;
}

/// The sum of the third divided differences of the logarithms, each scaled to pass noise alike.
/// Unlike `roughness`, it counts a single jump in full.
double jaggedness(std::span<const double> scores, std::span<const double> x) {
  const std::vector<double> y = logarithms(scores);
  double sum = 0;
  for (std::size_t first = 0; first + 4 <= y.size(); ++first) {
    double difference = 0;
    double gain = 0;
    for (std::size_t i = first; i < first + 4; ++i) {
      double weight = 1;
      for (std::size_t j = first; j < first + 4; ++j) weight /= i == j ? 1 : x[i] - x[j];
      difference += weight * y[i];
      gain += std::abs(weight);
    }
    sum += std::abs(difference) / gain;
  }
  return sum;
}

/// The level at which the highlights are clipped, or 0. It is the highest, if that is the largest
/// number of so many bits, or if two frames share it.
double ceiling_of(std::span<const Reading> readings) {
  const double top = std::ranges::max(readings, {}, &Reading::highlight).highlight;
  const auto reaches_top = [&](const Reading& one) { return one.highlight >= kSameCeiling * top; };
  bool fills_bits = false;
  for (int bits = 8; bits <= 16; ++bits)
    fills_bits =
        fills_bits || (top * 65535 <= 1 << bits && top * 65535 >= kSameCeiling * (1 << bits));
  return fills_bits || std::ranges::count_if(readings, reaches_top) > 1 ? top : 0;
}

}  // namespace

std::vector<std::int64_t> drop_unlit(std::span<Reading> readings) {
  const double full = full_level(readings);
  if (full <= 0) return {};
  double least_detail = HUGE_VAL;
  for (const Reading& reading : readings) {
    if (reading.level >= kDimmed * full)
      least_detail = std::min(least_detail, reading.coarse_energy);
  }

  std::vector<std::int64_t> unlit;
  double last_lit = full;
  for (std::int64_t i = 0; i < std::ssize(readings); ++i) {
    Reading& reading = readings[i];
    const bool is_noise = reading.energy() >= kFinenessOfNoise * reading.coarse_energy;
    const bool lost_detail = reading.coarse_energy < kFarLessDetail * least_detail;
    if (reading.level < kBlackout * last_lit ||
        (is_noise && reading.level < (lost_detail ? kDimmed : kDark) * full)) {
      reading.score = kUnknown;
      unlit.push_back(i);
    } else if (std::isfinite(reading.level)) {
      last_lit = std::min(reading.level, full);
    }
  }
  return unlit;
}

bool shows_stray_light(std::span<const Reading> readings, std::span<const double> positions) {
  std::vector<double> x;
  std::vector<double> divided;
  std::vector<double> undivided;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (!is_usable(readings[i]) || (!x.empty() && x.back() == positions[i])) continue;
    x.push_back(positions[i]);
    divided.push_back(readings[i].score);
    undivided.push_back(readings[i].energy());
  }
  return x.size() >= kFewestToCompare &&
         kClearlySmoother * jaggedness(undivided, x) < jaggedness(divided, x);
}

std::vector<double> corrected_scores(std::span<const Reading> readings, Correction correction) {
  double mean_level = 0;
  const auto usable = static_cast<double>(std::ranges::count_if(readings, is_usable));
  for (const Reading& reading : readings) {
    if (is_usable(reading)) mean_level += std::abs(reading.level) / usable;
  }
  std::vector<double> scores;
  for (const Reading& reading : readings) {
    scores.push_back(!is_usable(reading)      ? reading.score
                     : correction.clipped     ? reading.fineness()
                     : correction.stray_light ? reading.energy() / (mean_level * mean_level)
                                              : reading.score);
  }
  return scores;
}

bool is_misled_by_clipping(std::span<const Reading> readings, std::span<const double> scores) {
  const double ceiling = ceiling_of(readings);
  if (ceiling <= 0) return false;
  const auto is_clipped = [&](std::size_t i) {
    return readings[i].highlight >= kSameCeiling * ceiling;
  };
  const std::vector<double> fineness = corrected_scores(readings, {.clipped = true});
  const std::size_t finest = top_of(fineness);
  const std::size_t top = top_of(scores);
  // A spot is brightest in focus. Far from it, noise is all that is fine.
  if (!is_clipped(finest)) return false;
  // A rim is coarse. A fine ruling vanishes at the coarse size, so its fineness means nothing.
  if (!(fineness[top] < kFinenessOfNoise)) return false;
  const auto exceeds = [&](double score) { return score > scores[finest]; };
  const bool dips = std::ranges::any_of(scores.first(finest), exceeds) &&
                    std::ranges::any_of(scores.subspan(finest), exceeds);
  if (!(fineness[finest] >= (dips ? kClearlyFiner : kFarFiner) * fineness[top])) return false;
  // A valley on the way would show that `top` is the true focus of a second layer.
  const auto [first, last] = std::minmax(finest, top);
  return std::none_of(&fineness[first], &fineness[last],
                      [&](double between) { return kClearlyFiner * between < fineness[top]; });
}

bool lamp_explains(std::span<const Reading> readings, std::span<const double> scores) {
  const std::size_t top = top_of(scores);
  if (!is_usable(readings[top])) return false;
  std::size_t bottom = top;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] < scores[bottom]) bottom = i;
  }
  const Reading& best = readings[top];
  const Reading& worst = readings[bottom];
  if (!is_usable(worst) || best.level <= 0 || worst.level <= 0) return false;
  // A lamp that adds contrast buries the noise, and so takes fineness away. Only focus adds both.
  const auto contrast = [](const Reading& one) { return one.score / one.fineness(); };
  if (best.fineness() < kFinenessOfNoise && best.fineness() >= kAmpleRise * worst.fineness() &&
      contrast(best) >= kAmpleRise * contrast(worst)) {
    return false;
  }
  // Focus raises both curves. In an empty field they only follow the lamp, and at least one of
  // them rises by less than the square of its change.
  const double lamp = std::pow(best.level / worst.level, 2);
  const double enough = std::min(kLeastRise * std::max(lamp, 1 / lamp), kAmpleRise);
  return best.score < enough * worst.score || best.energy() < enough * worst.energy();
}

FocusResult judge_readings(std::span<const Reading> readings, bool stray_light) {
  Correction correction;
  correction.stray_light =
      stray_light && top_of(corrected_scores(readings, {.stray_light = true})) !=
                         top_of(corrected_scores(readings, {}));
  correction.clipped = is_misled_by_clipping(readings, corrected_scores(readings, correction));

  FocusResult result = judge_focus(corrected_scores(readings, correction));
  result.clipped = correction.clipped;
  result.stray_light = correction.stray_light && !correction.clipped;
  if (!result.clipped && result.status != FocusStatus::flat &&
      lamp_explains(readings, result.scores)) {
    result.status = FocusStatus::weak;
    result.rivals.clear();
  }
  return result;
}

}  // namespace pixfuse::focus
