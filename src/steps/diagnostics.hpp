// Shows a mistake in its place in the pipeline text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::steps {

/// Bytes `[begin, end)` of a pipeline's text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view in(std::string_view text) const {
    return text.substr(begin, end - begin);
  }
};

/// Throws a pipeline error: the message, then the line with the span underlined.
[[noreturn]] void fail_at(std::string_view text, Span span, const std::string& message);

/// A user's word in quotes, cut short if long, with control characters made harmless.
std::string quoted(std::string_view word);

/// As in `a, b or c`.
std::string one_of(const std::vector<std::string>& names);

/// The name that the word is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& names);

/// `did you mean 'x'?` if one name is close to the word, and otherwise a list of them all.
std::string suggestion(std::string_view word, const std::vector<std::string>& names);

std::string lower_case(std::string_view word);

}  // namespace pixfuse::steps
