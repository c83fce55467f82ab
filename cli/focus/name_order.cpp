#include "focus/name_order.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <functional>
#include <numeric>
#include <optional>
#include <string_view>

#include "status.hpp"

namespace pixfuse::cli {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_decimal_mark(char c) { return c == '.' || c == ','; }
bool is_letter_or_digit(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// How many characters a number takes at the start of a range. It serves backwards too.
template <class Iterator>
std::size_t number_length(Iterator begin, Iterator end) {
  Iterator at = std::find_if_not(begin, end, is_digit);
  if (end - at >= 2 && is_decimal_mark(at[0]) && is_digit(at[1]))
    at = std::find_if_not(at + 1, end, is_digit);
  return at - begin;
}

struct Differences {
  std::string prefix;              ///< What all the names start with.
  std::vector<std::string> parts;  ///< What lies between that and their common end.
};

/// The common start and end give back any piece of a number, as the `0.` of `z0.25` and `z0.5`.
Differences differences_of(const std::vector<std::string>& paths) {
  std::vector<std::string> stems;
  for (const std::string& path : paths)
    stems.push_back(std::filesystem::path(path).replace_extension());
  std::string prefix = stems.front();
  for (const std::string& stem : stems)
    prefix.erase(std::ranges::mismatch(prefix, stem).in1, prefix.end());
  prefix.resize(prefix.size() - number_length(prefix.rbegin(), prefix.rend()));
  for (std::string& stem : stems) stem.erase(0, prefix.size());

  std::string suffix = stems.front();
  for (const std::string& stem : stems) {
    const auto differs = std::mismatch(suffix.rbegin(), suffix.rend(), stem.rbegin(), stem.rend());
    suffix.erase(suffix.begin(), differs.first.base());
  }
  suffix.erase(0, number_length(suffix.begin(), suffix.end()));
  for (std::string& stem : stems) stem.resize(stem.size() - suffix.size());
  return {prefix, stems};
}

std::optional<double> number_in(std::string text) {
  std::ranges::replace(text, ',', '.');
  if (text.starts_with('+')) text.erase(0, 1);
  // A hexadecimal name such as 1e5 is no number, but printf's 1e-05 is.
  const std::size_t letter = text.find_first_not_of("-.0123456789");
  if (letter != text.npos && text.find_first_of("+-", letter) != letter + 1) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool has_sign(const std::string& part) { return part.starts_with('-') || part.starts_with('+'); }

/// Whether the point parts two counters, as in `1.9` and `1.10`. Decimals either have one width,
/// or drop the zeros at their end.
bool are_two_counters(const std::vector<std::string>& parts) {
  bool single_digit = false;
  bool padded = false;
  for (const std::string& part : parts) {
    const std::size_t mark = part.find_first_of(".,");
    if (mark == part.npos || has_sign(part)) return false;
    single_digit = single_digit || part.size() == mark + 2;
    padded = padded || (part.size() > mark + 2 && part.ends_with('0'));
  }
  return single_digit && padded;
}

/// Whether the hyphen that ends a prefix has nothing to part, as in `z_-`, and so is a minus sign.
bool ends_in_minus(std::string_view prefix) {
  prefix.remove_suffix(1);
  return prefix.empty() || prefix.find_last_of("/_ =([-") == prefix.size() - 1;
}

/// Whether the paths are sorted as text, as a shell or `ls` gives them in any locale.
bool are_sorted_as_text(const std::vector<std::string>& paths) {
  const auto without_punctuation = [](std::string path) {
    std::erase_if(path, std::not_fn(is_letter_or_digit));
    return path;
  };
  return std::ranges::is_sorted(paths) || std::ranges::is_sorted(paths, {}, without_punctuation);
}

[[noreturn]] void refuse_order(const std::string& reason) {
  refuse(reason + "; rename the files, or name them one by one in the sweep's order");
}

}  // namespace

std::vector<std::size_t> order_by_number(const std::vector<std::string>& paths, bool listed,
                                         const Axis& axis) {
  if (paths.size() < 2 || (!listed && !are_sorted_as_text(paths))) return {};
  const Differences names = differences_of(paths);
  if (are_two_counters(names.parts)) return {};
  std::vector<double> numbers;
  for (const std::string& part : names.parts) {
    const std::optional<double> number = number_in(part);
    if (!number) return {};
    numbers.push_back(*number);
  }

  const bool is_signed = std::ranges::any_of(names.parts, has_sign);
  if (names.prefix.ends_with('-') && !is_signed) {
    const auto [least, most] = std::ranges::minmax(numbers);
    // printf writes -0.0, but never -0.
    const bool has_decimals = names.parts.front().find_first_of(".,") != std::string::npos;
    if (ends_in_minus(names.prefix) && (least > 0 || has_decimals)) {
      for (double& number : numbers) number = -number;
    } else if (listed && least > 0 && axis.start == -most && axis.step > 0) {
      refuse_order("the hyphen in " + paths.back() + " may be a minus sign, as --start suggests");
    }
  }
  // `z_-1 z_-2 z_-3` is sorted as text, but with a negative step it is also what the user meant.
  if (!listed && axis.step < 0 && std::ranges::is_sorted(numbers, std::greater())) return {};

  std::vector<std::size_t> order(paths.size());
  std::iota(order.begin(), order.end(), 0);
  const auto number_of = [&](std::size_t i) { return numbers[i]; };
  std::ranges::stable_sort(order, {}, number_of);
  if (std::ranges::is_sorted(order)) return {};
  if (const auto same = std::ranges::adjacent_find(order, {}, number_of); same != order.end())
    refuse_order(paths[same[0]] + " and " + paths[same[1]] + " have the same number");
  return order;
}

}  // namespace pixfuse::cli
