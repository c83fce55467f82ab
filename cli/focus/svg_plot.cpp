// A figure for a column of a paper. Its colours, from Okabe and Ito's set, stay apart for readers
// who are colour-blind, and its marks differ in shape too.
#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "focus/curve.hpp"

namespace pixfuse::cli {
namespace {

constexpr double kWidth = 480;
constexpr double kHeight = 330;
constexpr double kTop = 58;
constexpr double kBottom = kHeight - 48;
constexpr double kRight = kWidth - 18;
constexpr double kDigitWidth = 6.8;
constexpr std::size_t kMostMarkers = 80;
constexpr std::size_t kLongestTitle = 50;

constexpr const char* kPlotInk = "#222222";
constexpr const char* kCurveColour = "#0072b2";
constexpr const char* kPeakColour = "#d55e00";
constexpr const char* kRivalColour = "#666666";

/// The bytes of the character at the start, or 0 if XML cannot hold it.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? text[i] & 0xFF : 0; };
  if (byte(0) < 0x80) return byte(0) >= ' ' ? 1 : 0;
  const std::size_t length = byte(0) >= 0xF0 ? 4 : byte(0) >= 0xE0 ? 3 : 2;
  int code = byte(0) & (0xFF >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3F);
  }
  constexpr int kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool valid = byte(0) >= 0xC0 && code >= kLeast[length] && code <= 0x10FFFF &&
                     (code < 0xD800 || code > 0xDFFF) && (code | 1) != 0xFFFF;
  return valid ? length : 0;
}

std::string xml_text(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const char c = text.front();
    safe += length == 0 ? "\uFFFD"
            : c == '&'  ? "&amp;"
            : c == '<'  ? "&lt;"
            : c == '>'  ? "&gt;"
                        : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

/// The end of a name says the most.
std::string shortened(std::string_view title) {
  if (title.size() <= kLongestTitle) return std::string(title);
  title.remove_prefix(title.size() - kLongestTitle);
  while (!title.empty() && (title.front() & 0xC0) == 0x80) title.remove_prefix(1);
  return "…" + std::string(title);
}

std::string with_minus(const std::string& number) {
  return number.starts_with('-') ? "−" + number.substr(1) : number;
}

std::string px(double value) { return fixed_text(value, 2); }

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

std::string element(const char* name, Attributes attributes, std::string_view text = "") {
  std::string markup = std::string("<") + name;
  for (const auto& [key, value] : attributes)
    markup += std::string(" ") + key + "=\"" + value + '"';
  return markup + (text.empty() ? "/>\n" : '>' + xml_text(text) + "</" + name + ">\n");
}

std::string label(double x, double y, const char* anchor, std::string_view text,
                  const char* colour = kPlotInk) {
  return element("text", {{"x", px(x)}, {"y", px(y)}, {"text-anchor", anchor}, {"fill", colour}},
                 text);
}

std::string line(double x1, double y1, double x2, double y2, const char* colour = kPlotInk,
                 const char* dashes = "none") {
  return element("path", {{"d", 'M' + px(x1) + ' ' + px(y1) + 'L' + px(x2) + ' ' + px(y2)},
                          {"stroke", colour},
                          {"stroke-dasharray", dashes}});
}

class Plot {
 public:
  explicit Plot(const Curve& curve) : curve_(curve) {
    for (const auto& [position, score] : curve.points) {
      first_ = std::min(first_, position);
      last_ = std::max(last_, position);
      if (!std::isfinite(score)) continue;
      low_ = std::min(low_, score);
      high_ = std::max(high_, score);
    }
    const double margin = first_ == last_ ? std::abs(curve.axis.step) : (last_ - first_) / 40;
    first_ -= margin;
    last_ += margin;
    high_ = high_ == low_ ? 1 : high_ + (high_ - low_) / 12;
    score_ticks_ = ticks(low_, high_, 5);
    for (const Tick& tick : score_ticks_)
      left_ = std::max(left_, 42 + kDigitWidth * static_cast<double>(tick.label.size()));
  }

  [[nodiscard]] std::string svg() const {
    const std::string width = fixed_text(kWidth, 0);
    const std::string height = fixed_text(kHeight, 0);
    return R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" + width + R"(" height=")" + height +
           R"(" viewBox="0 0 )" + width + ' ' + height +
           R"(" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="12">)" +
           '\n' + element("title", {}, "Focus of " + curve_.title) +
           element("rect", {{"width", width}, {"height", height}, {"fill", "white"}}) + heading() +
           axes() + peaks() + scores() + "</svg>\n";
  }

 private:
  [[nodiscard]] double x_of(double position) const {
    return std::lerp(left_, kRight, (position - first_) / (last_ - first_));
  }
  [[nodiscard]] double y_of(double score) const {
    return std::lerp(kBottom, kTop, (score - low_) / (high_ - low_));
  }

  [[nodiscard]] std::string heading() const {
    std::string verdict =
        std::string(to_string(curve_.status)) + ": " + std::string(advice_for(curve_.status));
    if (curve_.best) verdict += "; best frame " + std::to_string(*curve_.best);
    return element("text",
                   {{"x", px(left_)}, {"y", "18"}, {"font-weight", "bold"}, {"fill", kPlotInk}},
                   shortened(curve_.title)) +
           label(left_, 34, "start", verdict);
  }

  [[nodiscard]] std::string axes() const {
    std::string markup;
    for (const Tick& tick : score_ticks_) {
      const double y = y_of(tick.value);
      markup += line(left_, y, kRight, y, "#e8e8e8") + line(left_ - 4, y, left_, y) +
                label(left_ - 7, y + 4, "end", with_minus(tick.label));
    }
    for (const Tick& tick : ticks(first_, last_, 7, curve_.axis.counts_frames ? 1 : 0)) {
      const double x = x_of(tick.value);
      markup += line(x, kBottom, x, kBottom + 4) +
                label(x, kBottom + 18, "middle", with_minus(tick.label));
    }
    const std::string middle = px((kTop + kBottom) / 2);
    return markup + line(left_, kTop, left_, kBottom) + line(left_, kBottom, kRight, kBottom) +
           label((left_ + kRight) / 2, kHeight - 10, "middle", curve_.axis.title()) +
           element("text",
                   {{"transform", "translate(20 " + middle + ") rotate(-90)"},
                    {"text-anchor", "middle"},
                    {"fill", kPlotInk}},
                   "focus score (" + curve_.measure + ')');
  }

  [[nodiscard]] std::string peaks() const {
    if (curve_.status == FocusStatus::flat) return "";
    std::string markup;
    for (const double rival : curve_.rivals) {
      const double x = x_of(rival);
      markup +=
          line(x, kTop, x, kBottom, kRivalColour, "1.5 3") +
          beside(x, kBottom - 6, "rival " + with_minus(curve_.axis.text(rival)), kRivalColour);
    }
    const double x = x_of(curve_.peak);
    std::string text = "peak " + with_minus(curve_.axis.text(curve_.peak));
    if (!curve_.axis.unit.empty()) text += ' ' + curve_.axis.unit;
    return markup + line(x, kTop - 10, x, kBottom, kPeakColour, "5 3") +
           beside(x, kTop - 1, text, kPeakColour);
  }

  /// On the side of an upright line that has room.
  [[nodiscard]] static std::string beside(double x, double y, const std::string& text,
                                          const char* colour) {
    const bool fits = x + kDigitWidth * static_cast<double>(text.size()) < kRight;
    return label(fits ? x + 5 : x - 5, y, fits ? "start" : "end", text, colour);
  }

  [[nodiscard]] std::string scores() const {
    std::string path;
    std::string markers;
    bool joined = false;
    for (std::size_t i = 0; i < curve_.points.size(); ++i) {
      const auto [position, score] = curve_.points[i];
      const bool follows = std::exchange(joined, std::isfinite(score));
      if (!joined) continue;
      const std::string x = px(x_of(position));
      const std::string y = px(y_of(score));
      path += (follows ? 'L' : 'M') + x + ' ' + y;
      const bool best = i == curve_.best && curve_.status != FocusStatus::flat;
      if (!best && curve_.points.size() > kMostMarkers) continue;
      markers += element("circle", {{"cx", x},
                                    {"cy", y},
                                    {"r", best ? "4.5" : "3"},
                                    {"fill", best ? kPeakColour : kCurveColour},
                                    {"stroke", "white"}});
    }
    return element("path", {{"d", path},
                            {"fill", "none"},
                            {"stroke", kCurveColour},
                            {"stroke-width", "1.5"},
                            {"stroke-linejoin", "round"}}) +
           markers;
  }

  const Curve& curve_;
  double first_ = HUGE_VAL;
  double last_ = -HUGE_VAL;
  double low_ = 0;
  double high_ = 0;
  double left_ = 0;
  std::vector<Tick> score_ticks_;
};

}  // namespace

std::string svg_plot(const Curve& curve) { return Plot(curve).svg(); }

}  // namespace pixfuse::cli
