#include <algorithm>
#include <iomanip>
#include <sstream>

#include "focus/axis.hpp"
#include "info/report.hpp"
#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

using Texts = std::vector<std::string>;

std::string listed(const Texts& items, const char* separator = ", ") {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : separator) + item;
  return text;
}

std::string counted(std::int64_t count, const std::string& thing) {
  return std::to_string(count) + ' ' + thing + (count == 1 ? "" : "s");
}

std::string size_text(std::int64_t width, std::int64_t height) {
  return std::to_string(width) + 'x' + std::to_string(height);
}

// Each of these gives an empty text if there is nothing to say.

std::string axes_line(const Stack& stack) {
  Texts axes;
  for (const char letter : std::string(stack.order.rbegin(), stack.order.rend())) {
    const auto [length, name] = letter == 'c'   ? std::pair(stack.channels, "channel")
                                : letter == 'z' ? std::pair(stack.planes, "plane")
                                                : std::pair(stack.times, "time point");
    if (length > 1) axes.push_back(counted(length, name));
  }
  return listed(axes, " of ");
}

std::string channels_line(const Stack& stack) {
  if (std::ranges::all_of(stack.channel_list, &std::string::empty, &Stack::Channel::name))
    return {};
  Texts names;
  for (const Stack::Channel& channel : stack.channel_list)
    names.push_back(std::to_string(names.size()) +
                    (channel.name.empty() ? "" : ' ' + channel.name));
  return listed(names);
}

std::string levels_line(const SeriesInfo& series) {
  Texts levels;
  for (const auto [width, height] : series.smaller_levels)
    levels.push_back(std::to_string(levels.size() + 1) + " is " + size_text(width, height));
  return listed(levels);
}

std::string scale_line(const SeriesInfo& series) {
  const Stack& stack = series.stack;
  Texts parts;
  if (const auto& resolution = series.resolution) {
    const bool is_measured = stack.kind == Stack::Kind::imagej || stack.kind == Stack::Kind::ome;
    const auto [x, y] =
        is_measured ? pixel_size_of(*resolution) : std::array{resolution->x, resolution->y};
    parts.push_back(short_text(x) + " by " + short_text(y) +
                    (is_measured ? " µm a pixel" : " dpi"));
  }
  for (std::size_t axis = 0; axis < series.microscopy.scale.size(); ++axis) {
    if (const auto& step = series.microscopy.scale[axis])
      parts.push_back(short_text(step->value) + ' ' + step->unit + " along " + "xyz"[axis]);
  }
  if (stack.spacing != 0) parts.push_back(short_text(stack.spacing) + " µm a plane");
  if (stack.interval != 0) parts.push_back(short_text(stack.interval) + " s a time point");
  return listed(parts);
}

std::string white_line(const SeriesInfo& series) {
  if (series.white) return short_text(*series.white, 10);
  return series.format.white() ? "1, unless most samples lie far beyond that" : "none";
}

class InfoLines {
 public:
  void add(const std::string& label, const std::string& value) {
    constexpr int kLabelWidth = 10;
    if (value.empty()) return;
    text_ << indent_ << std::left << std::setw(kLabelWidth) << label << printable(value) << '\n';
  }

  /// The lines that follow stand under it.
  void heading(const std::string& title, std::size_t depth) {
    text_ << std::string(2 * depth, ' ') << printable(title) << '\n';
    indent_.assign(2 * depth + 2, ' ');
  }

  [[nodiscard]] std::string text() const { return text_.str(); }

 private:
  std::ostringstream text_;
  std::string indent_;
};

void add_series(const SeriesInfo& series, bool is_clip, InfoLines& lines) {
  const Format& format = series.format;
  lines.add("name", series.stack.name);
  lines.add("image", to_string(format));
  lines.add("stored as", std::string(name_of(format.meaning.integers)));
  lines.add("white", white_line(series));
  if (const auto mark = format.meaning.no_data) lines.add("no data", short_text(*mark, 10));
  if (const auto& calibration = series.microscopy.calibration)
    lines.add("values", "ImageJ shows them calibrated, as " + calibration->unit);
  lines.add("levels", levels_line(series));
  if (!is_clip) lines.add("axes", axes_line(series.stack));
  lines.add("channels", channels_line(series.stack));
  if (!is_clip) lines.add("scale", scale_line(series));
  if (const auto& name = series.profile_name)
    lines.add("profile", name->empty() ? "unnamed" : *name);
  lines.add("metadata", listed(series.metadata));
}

}  // namespace

std::string info_text(const std::string& path, const FileInfo& file) {
  const Stack::Kind kind = file.series.front().stack.kind;
  Texts summary{std::string(file.format_name)};
  if (kind == Stack::Kind::imagej) summary.front() += " of ImageJ";
  if (kind == Stack::Kind::ome) summary.front().insert(0, "OME-");
  if (file.series.size() > 1) summary.push_back(std::to_string(file.series.size()) + " series");
  if (file.pages && (file.fps || *file.pages > 1))
    summary.push_back(counted(*file.pages, kind == Stack::Kind::animation ? "frame" : "page"));
  if (file.fps) summary.push_back(short_text(*file.fps) + " a second");

  InfoLines lines;
  lines.heading(path, 0);
  lines.add("format", listed(summary));
  for (const std::string& note : file.notes) lines.add("note", note);
  for (std::size_t i = 0; i < file.series.size(); ++i) {
    if (file.series.size() > 1) lines.heading("series " + std::to_string(i), 1);
    add_series(file.series[i], file.fps.has_value(), lines);
  }
  return lines.text();
}

}  // namespace pixfuse::cli
