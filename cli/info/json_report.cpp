#include <cmath>

#include "info/report.hpp"

namespace pixfuse::cli {
namespace {

Json count_json(std::int64_t count) { return Json::number(static_cast<double>(count)); }

Json texts_json(const std::vector<std::string>& texts) {
  std::vector<Json> elements;
  for (const std::string& text : texts) elements.push_back(Json::string(text));
  return Json::array(elements);
}

template <class Number>
Json number_or_null(std::optional<Number> number) {
  return number ? Json::number(static_cast<double>(*number)) : Json::null();
}

/// A stack has 0 for what it does not know.
Json known_or_null(double number) { return number != 0 ? Json::number(number) : Json::null(); }

/// JSON has no number for NaN or infinity, and null would say that there is no mark.
Json mark_json(std::optional<float> mark) {
  if (!mark || std::isfinite(*mark)) return number_or_null(mark);
  return Json::string(std::isnan(*mark) ? "nan" : *mark < 0 ? "-inf" : "inf");
}

Json pair_json(std::array<double, 2> both) {
  return Json::array({Json::number(both[0]), Json::number(both[1])});
}

Json::Members format_members(const Format& format) {
  return {{"width", count_json(format.width)},
          {"height", count_json(format.height)},
          {"channels", count_json(format.channels)},
          {"type", Json::string(to_string(format.type))}};
}

Json series_json(const SeriesInfo& series) {
  const Stack& stack = series.stack;
  std::vector<Json> levels{
      Json::array({count_json(series.format.width), count_json(series.format.height)})};
  for (const auto [width, height] : series.smaller_levels)
    levels.push_back(Json::array({count_json(width), count_json(height)}));
  std::vector<std::string> names;
  for (const Stack::Channel& channel : stack.channel_list) names.push_back(channel.name);
  const std::optional<Resolution>& dots = series.resolution;
  const std::string integers(name_of(series.format.meaning.integers));

  Json::Members members = format_members(series.format);
  members.insert(
      members.end(),
      {{"alpha", Json::boolean(series.format.alpha)},
       {"white", number_or_null(series.white)},
       {"integers", integers.empty() ? Json::null() : Json::string(integers)},
       {"no_data", mark_json(series.format.meaning.no_data)},
       {"name", Json::string(stack.name)},
       {"levels", Json::array(levels)},
       {"axes", Json::object({{"c", count_json(stack.channels)},
                              {"z", count_json(stack.planes)},
                              {"t", count_json(stack.times)}})},
       {"order", Json::string(stack.order)},
       {"channel_names", texts_json(names)},
       {"dpi", dots ? pair_json({dots->x, dots->y}) : Json::null()},
       {"pixel_size", dots ? pair_json(pixel_size_of(*dots)) : Json::null()},
       {"spacing", known_or_null(stack.spacing)},
       {"interval", known_or_null(stack.interval)},
       {"profile", series.profile_name ? Json::string(*series.profile_name) : Json::null()},
       {"metadata", texts_json(series.metadata)}});
  return Json::object(members);
}

}  // namespace

Json info_json(const std::string& path, const FileInfo& file) {
  std::vector<Json> series;
  for (const SeriesInfo& each : file.series) series.push_back(series_json(each));
  Json::Members members = format_members(file.series.front().format);
  members.insert(members.begin(),
                 {{"file", Json::string(path)}, {"format", Json::string(file.format_name)}});
  members.insert(members.end(), {{"pages", number_or_null(file.pages)},
                                 {"fps", number_or_null(file.fps)},
                                 {"series", Json::array(series)},
                                 {"notes", texts_json(file.notes)}});
  return Json::object(members);
}

}  // namespace pixfuse::cli
