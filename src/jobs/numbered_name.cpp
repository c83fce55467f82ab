#include "jobs/numbered_name.hpp"

#include <algorithm>
#include <charconv>

namespace pixfuse::jobs {
namespace {

constexpr const char* kDecimalDigits = "0123456789";

/// -1 unless the text starts with one.
std::int64_t leading_number(std::string_view text) {
  std::int64_t number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

std::optional<NumberedName> NumberedName::parse(const std::string& path) {
  constexpr std::int64_t kMostDigits = 20;
  const std::size_t folder_end = path.rfind('/') + 1;
  for (std::size_t at = path.size(); at-- > folder_end;) {
    const std::size_t end = path.find_first_not_of(kDecimalDigits, at + 1);
    if (path[at] != '%' || end == path.npos || path[end] != 'd') continue;
    const std::int64_t digits = leading_number('0' + path.substr(at + 1, end - at - 1));
    if (digits < 0 || digits > kMostDigits) continue;
    NumberedName name;
    name.before_ = path.substr(0, at);
    name.digits_ = digits;
    name.after_ = path.substr(end + 1);
    return name;
  }
  return std::nullopt;
}

std::string NumberedName::of(std::int64_t frame) const {
  const std::string number = std::to_string(frame);
  return before_ + std::string(digits_ - std::min(digits_, number.size()), '0') + number + after_;
}

std::optional<std::int64_t> NumberedName::frame_of(std::string_view path) const {
  if (path.size() <= before_.size() + after_.size()) return std::nullopt;
  const std::int64_t frame =
      leading_number(path.substr(before_.size(), path.size() - before_.size() - after_.size()));
  return frame >= 0 && of(frame) == path ? std::optional(frame) : std::nullopt;
}

std::string NumberedName::without_number() const {
  return before_.substr(0, before_.find_last_not_of(kDecimalDigits) + 1) +
         after_.substr(std::min(after_.find_first_not_of(kDecimalDigits), after_.size()));
}

}  // namespace pixfuse::jobs
