#include <algorithm>
#include <cmath>
#include <limits>

#include "focus/curve.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::size_t kColumns = 64;
constexpr std::size_t kWidestBar = 3;
constexpr int kRows = 6;
constexpr std::string_view kEighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

}  // namespace

std::string_view advice_for(FocusStatus status) {
  switch (status) {
    case FocusStatus::ok: return "one clear peak";
    case FocusStatus::weak: return "the peak is not clear of the noise";
    case FocusStatus::flat: return "nothing to focus on";
    case FocusStatus::edge: return "the peak is at an end, so sweep further";
    case FocusStatus::multiple: return "there are rival peaks";
  }
  return {};
}

std::string terminal_curve(const Curve& curve) {
  const std::size_t count = curve.points.size();
  const std::size_t columns =
      count > kColumns ? kColumns : count * std::min(kColumns / count, kWidestBar);
  // A column that stands for several frames shows their highest.
  std::vector<double> bars(columns, std::numeric_limits<double>::quiet_NaN());
  double low = 0;
  double high = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double score = curve.points[i].score;
    if (!std::isfinite(score)) continue;
    low = std::min(low, score);
    high = std::max(high, score);
    const std::size_t first = i * columns / count;
    for (std::size_t x = first; x < std::max(first + 1, (i + 1) * columns / count); ++x)
      bars[x] = std::fmax(bars[x], score);
  }
  if (high == low) return "";

  const std::string top_label = short_text(high, 4);
  const std::string bottom_label = short_text(low, 4);
  const std::size_t margin = std::max(top_label.size(), bottom_label.size());
  std::string text;
  for (int row = kRows - 1; row >= 0; --row) {
    const std::string label = row == kRows - 1 ? top_label : row == 0 ? bottom_label : "";
    text += std::string(margin - label.size(), ' ') + label + " │";
    for (const double bar : bars) {
      const double eighths = std::isnan(bar) ? 0 : 1 + (bar - low) / (high - low) * (8 * kRows - 1);
      text += kEighths[std::clamp(std::lround(eighths) - 8L * row, 0L, 8L)];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  if (curve.best) {
    const std::size_t column = (2 * *curve.best + 1) * columns / (2 * count);
    text += std::string(margin + 2 + column, ' ') + "^ " + std::to_string(*curve.best) + '\n';
  }
  return text;
}

}  // namespace pixfuse::cli
