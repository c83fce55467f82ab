#include "video/trace.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

namespace pixfuse::cli {
namespace {

constexpr std::size_t kMostValues = 2048;
constexpr int kStep = 2;  ///< Pixels from one value to the next, and the line's thickness.
constexpr int kTraceMargin = 6;
constexpr Colour kLine{80, 220, 120};
constexpr Colour kPeak{110, 110, 110};

double mean_level(const Measurements& histogram) {
  const std::size_t levels = histogram.shape.axes.back().length;
  double sum = 0;
  double count = 0;
  for (std::size_t i = 0; i < histogram.values.size(); ++i) {
    sum += histogram.values[i] * static_cast<double>(i % levels);
    count += histogram.values[i];
  }
  return sum / count;
}

}  // namespace

void Trace::add(const Measurements& measurements) {
  const std::vector<std::string>& fields = measurements.shape.fields;
  if (values_.size() == kMostValues) values_.pop_back();
  if (fields.front() == "histogram") {
    name_ = "mean";
    return values_.push_front(mean_level(measurements));
  }
  const auto mean = std::ranges::find(fields, "mean");
  const std::size_t field = mean != fields.end() ? mean - fields.begin() : 0;
  name_ = fields[field];
  double sum = 0;
  double count = 0;
  for (std::size_t i = field; i < measurements.values.size(); i += fields.size()) {
    sum += measurements.values[i];
    ++count;
  }
  values_.push_front(sum / count);
}

void Trace::draw(const Canvas& canvas, const Region& box) const {
  const std::int64_t shown = std::min<std::int64_t>(std::ssize(values_), box.width / kStep);
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (std::int64_t age = 0; age < shown; ++age) {
    if (!std::isfinite(values_[age])) continue;
    low = std::min(low, values_[age]);
    high = std::max(high, values_[age]);
  }

  std::array<char, 96> caption{};
  std::snprintf(caption.data(), caption.size(), "%s %-12.6g peak %.6g", name_.c_str(),
                values_.front(), high);
  canvas.type(caption.data(), box.x + kTraceMargin, box.y, kLine);

  const std::int64_t top = box.y + Canvas::kLineHeight + kTraceMargin;
  const auto span =
      static_cast<double>(box.height - Canvas::kLineHeight - 2 * kTraceMargin - kStep);
  const auto y_of = [&](double value) {
    return top + std::llround(high > low ? (high - value) / (high - low) * span : 0);
  };
  canvas.fill({box.x, top, box.width, 1}, kPeak);
  for (std::int64_t age = 0; age < shown; ++age) {
    if (!std::isfinite(values_[age])) continue;
    const bool joined = age + 1 < shown && std::isfinite(values_[age + 1]);
    const auto [y0, y1] = std::minmax({y_of(values_[age]), y_of(values_[joined ? age + 1 : age])});
    canvas.fill({box.x + box.width - (age + 1) * kStep, y0, kStep, y1 - y0 + kStep}, kLine);
  }
}

}  // namespace pixfuse::cli
