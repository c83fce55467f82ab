#include "json.hpp"

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "safe_text.hpp"

namespace pixfuse::cli {

Json Json::string(std::string_view text) {
  return Json(with_json_escapes(
      nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
}

Json Json::number(double value) {
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p63;
  return Json(whole ? std::to_string(static_cast<std::int64_t>(value))
                    : nlohmann::json(value).dump());
}

Json Json::array(const std::vector<Json>& elements) {
  std::string text;
  for (const Json& element : elements) text += (text.empty() ? "" : ", ") + element.text();
  return Json('[' + text + ']');
}

Json Json::object(const Members& members) {
  std::string text;
  for (const auto& [name, value] : members) {
    text += (text.empty() ? "" : ", ") + string(name).text() + ": " + value.text();
  }
  return Json('{' + text + '}');
}

Json Json::of(const Format& format) {
  return object({{"width", number(static_cast<double>(format.width))},
                 {"height", number(static_cast<double>(format.height))},
                 {"channels", number(format.channels)},
                 {"type", string(to_string(format.type))}});
}

}  // namespace pixfuse::cli
