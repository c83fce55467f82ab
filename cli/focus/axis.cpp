#include "focus/axis.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace pixfuse::cli {

std::string Axis::text(double position) const {
  return fixed_text(position, decimals_for(std::abs(step) / 100));
}

std::string Axis::title() const {
  if (counts_frames) return "frame";
  return unit.empty() ? "position" : "position (" + unit + ')';
}

std::string fixed_text(double value, int decimals) {
  const bool rounds_to_zero = std::abs(value) < 0.5 * std::pow(10, -decimals);
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << (rounds_to_zero ? 0.0 : value);
  return text.str();
}

std::string short_text(double value, int digits) {
  if (std::isnan(value)) return "nan";
  std::ostringstream text;
  text << std::setprecision(digits) << value;
  return text.str();
}

int decimals_for(double step) {
  return static_cast<int>(std::clamp(-std::floor(std::log10(step) + 1e-9), 0.0, 17.0));
}

std::vector<Tick> ticks(double low, double high, int count, double least_step) {
  const double rough = std::max((high - low) / count, least_step);
  if (!std::isnormal(rough)) return {{low, short_text(low)}};
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double ratio = rough / power;
  const double step = power * (ratio < 1.4 ? 1 : ratio < 3.2 ? 2 : ratio < 7 ? 5 : 10);
  const bool plain = step >= 1e-5 && step < 1e6;

  std::vector<Tick> marks;
  const double first = std::ceil(low / step - 1e-9);
  for (int i = 0; i <= 2 * count && first + i <= high / step + 1e-9; ++i) {
    const double value = (first + i) * step + 0.0;
    marks.push_back({value, plain ? fixed_text(value, decimals_for(step)) : short_text(value)});
  }
  return marks;
}

}  // namespace pixfuse::cli
