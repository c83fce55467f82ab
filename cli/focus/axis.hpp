// Numbers for people: positions along a sweep, and the ticks of a scale.
#pragma once

#include <string>
#include <vector>

namespace pixfuse::cli {

/// Where the frames of a sweep lie, in the user's units.
struct Axis {
  double start = 0;
  double step = 1;
  std::string unit;
  bool counts_frames = true;  ///< Whether the user has given no units.

  [[nodiscard]] double at(double frame) const { return start + step * frame; }
  /// A position, to a hundredth of a step or better, with no unit.
  [[nodiscard]] std::string text(double position) const;
  /// As in `frame` or `position (µm)`.
  [[nodiscard]] std::string title() const;
};

/// With this many digits after the point, and no exponent.
std::string fixed_text(double value, int decimals);
/// With this many significant digits.
std::string short_text(double value, int digits = 6);
/// The digits after the point that show a difference of `step`.
int decimals_for(double step);

struct Tick {
  double value;
  std::string label;
};

/// Round numbers from `low` to `high`, about `count` of them, and at least `least_step` apart.
std::vector<Tick> ticks(double low, double high, int count, double least_step = 0);

}  // namespace pixfuse::cli
