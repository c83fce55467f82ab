// The forms that a location takes in a clip's tags and subtitles. The module shares this header, so
// all of it is inline.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "video/bytes.hpp"

namespace pixfuse::video {

/// Takes a signed decimal fraction, as in `+48.85`, from the start of `text`.
inline bool take_coordinate(std::string_view& text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return false;
  const std::size_t end = std::min(text.find_first_not_of("0123456789.", 1), text.size());
  const bool has_fraction = contains(text.substr(0, end), ".");
  text.remove_prefix(end);
  return has_fraction && end > 4;
}

/// For a tag such as `location-eng`, `RECORDING_LOCATION` or `GPSLatitude`.
inline bool names_a_location(std::string key) {
  constexpr std::array kWords{"location", "gps", "latitude", "longitude", "altitude", "coordinate",
                              "geotag",   "xyz"};
  key = lower_case(key);
  return std::ranges::any_of(kWords, [&](const char* word) { return contains(key, word); });
}

/// For text with coordinates: ISO 6709's `+48.85+002.29`, an NMEA sentence, or a drone's caption.
inline bool states_a_location(std::string_view text) {
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    std::string_view pair = rest.substr(0, 64);
    if (take_coordinate(pair) && take_coordinate(pair)) return true;
  }
  constexpr std::array kMarks{"gps(",      "gps (",      "gps:",   "latitude:", "latitude :",
                              "latitude=", "longitude:", "gprmc,", "gnrmc,",    "gpgga,"};
  const std::string lower = lower_case(std::string(text));
  return std::ranges::any_of(kMarks, [&](const char* mark) { return contains(lower, mark); });
}

}  // namespace pixfuse::video
