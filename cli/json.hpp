// Writes JSON. Escaping and numbers are nlohmann-json's, which only json.cpp has to compile.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pixfuse/format.hpp"

namespace pixfuse::cli {

/// A value, held as its text on one line.
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;

  /// Bytes that are not UTF-8 become U+FFFD.
  static Json string(std::string_view text);
  /// A whole number has no point or exponent. NaN and infinities become `null`.
  static Json number(double value);
  static Json boolean(bool value) { return Json(value ? "true" : "false"); }
  static Json null() { return Json("null"); }
  static Json array(const std::vector<Json>& elements);
  static Json object(const Members& members);
  static Json of(const Format& format);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  explicit Json(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

}  // namespace pixfuse::cli
