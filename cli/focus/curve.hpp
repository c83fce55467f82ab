// A curve of scores as it is shown: in the terminal, and as an SVG plot.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "focus/axis.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse::cli {

struct Curve {
  std::string title;
  std::string measure;
  Axis axis;
  std::vector<AutofocusResult::Sample> points;  ///< Scores that are not finite leave gaps.
  FocusStatus status = FocusStatus::flat;
  double peak = 0;
  std::vector<double> rivals;
  std::optional<std::size_t> best;  ///< Among the points.
};

/// What a status means, and what to do about it.
std::string_view advice_for(FocusStatus status);

/// A few lines of bars, for evenly spaced points.
std::string terminal_curve(const Curve& curve);

std::string svg_plot(const Curve& curve);

}  // namespace pixfuse::cli
