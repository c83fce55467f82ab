#include "jobs/natural_order.hpp"

#include <algorithm>
#include <cctype>
#include <compare>

namespace pixfuse::jobs {
namespace {

bool starts_with_digit(std::string_view text) { return text[0] >= '0' && text[0] <= '9'; }

/// Removes the leading digits, and gives them without leading zeros. They may be too many for any
/// integer.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

int take_letter(std::string_view& text) {
  const auto letter = static_cast<unsigned char>(text[0]);
  text.remove_prefix(1);
  return std::tolower(letter);
}

std::strong_ordering compare_naturally(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (starts_with_digit(a) && starts_with_digit(b)) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return x.size() != y.size() ? x.size() <=> y.size() : x <=> y;
    } else if (const int x = take_letter(a), y = take_letter(b); x != y) {
      return x <=> y;
    }
  }
  return a.size() <=> b.size();
}

}  // namespace

bool naturally_before(std::string_view a, std::string_view b) {
  const std::strong_ordering order = compare_naturally(a, b);
  return std::is_eq(order) ? a < b : std::is_lt(order);
}

}  // namespace pixfuse::jobs
