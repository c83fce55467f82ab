#include "steps/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/overloaded.hpp"
#include "steps/chain.hpp"
#include "steps/diagnostics.hpp"

namespace pixfuse::steps {
namespace {

constexpr double kLargest = std::numeric_limits<float>::max();
constexpr double kLargestTap = 1e9;

/// Calls `visit` with each piece of the text between separators.
template <class Visit>
void split(std::string_view text, std::string_view separators, Visit visit) {
  for (std::size_t end = 0; end != text.npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of(separators);
    visit(text.substr(0, end));
  }
}

double read_number(std::string_view text, double least, double greatest) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool in_range = value >= least && value <= greatest;  // false for NaN
  if (error != std::errc() || end != text.data() + text.size() || !in_range) throw BadValue();
  return value + 0.0;  // makes -0 into 0
}

double read_whole(std::string_view text, double least, double greatest) {
  const double value = read_number(text, least, greatest);
  if (value != std::trunc(value)) throw BadValue();
  return value;
}

/// One or two sides.
std::vector<std::int64_t> read_sides(std::string_view text, double greatest) {
  std::vector<std::int64_t> sides;
  split(text, "xX", [&](std::string_view side) {
    if (sides.size() == 2) throw BadValue();
    sides.push_back(static_cast<std::int64_t>(read_whole(side, 1, greatest)));
  });
  return sides;
}

Colour read_hex_colour(std::string_view digits) {
  if (digits.size() != 6 && digits.size() != 8) throw BadValue();
  Numbers channels;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    unsigned value = 0;
    const char* end = digits.data() + 2;
    if (std::from_chars(digits.data(), end, value, 16).ptr != end) throw BadValue();
    channels.push_back(value);
  }
  return {channels, true};
}

void read_kernel_row(std::string_view row, Kernel& kernel) {
  int width = 0;
  ++kernel.height;
  split(row, ",", [&](std::string_view tap) {
    if (kernel.taps.size() == kMaxTaps) throw BadValue(concat("the limit is ", kMaxTaps, " taps"));
    ++width;
    try {
      kernel.taps.push_back(read_number(tap, -kLargestTap, kLargestTap));
    } catch (const BadValue&) {
      throw BadValue(concat(quoted(tap), " in row ", kernel.height, " is not a number within ",
                            kLargestTap, " of 0"));
    }
  });
  if (kernel.height == 1) kernel.width = width;
  if (width != kernel.width) {
    throw BadValue(
        concat("row 1 has ", kernel.width, " numbers, but row ", kernel.height, " has ", width));
  }
  if (std::max(width, kernel.height) > kMaxWindowSide) {
    throw BadValue(concat("the limit is ", kMaxWindowSide, " taps a side"));
  }
}

std::string rows_text(const Numbers& numbers, std::size_t width) {
  std::string text;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (i > 0) text += i % width == 0 ? '/' : ',';
    text += number_text(numbers[i]);
  }
  return text;
}

std::string colour_text(const Colour& colour) {
  if (!colour.in_255ths) return rows_text(colour.channels, colour.channels.size());
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "#";
  for (const double channel : colour.channels) {
    const auto byte = static_cast<std::size_t>(channel);
    text += concat(kDigits[byte / 16], kDigits[byte % 16]);
  }
  return text;
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit(Overloaded{
                        [](bool on) { return concat(on ? "true" : "false"); },
                        [](double number) { return number_text(number); },
                        [](const std::string& word) { return word; },
                        [](const Size& size) { return concat(size.width, 'x', size.height); },
                        [](const Numbers& numbers) { return rows_text(numbers, numbers.size()); },
                        [](const Kernel& kernel) { return rows_text(kernel.taps, kernel.width); },
                        [](const Colour& colour) { return colour_text(colour); },
                        [](const NamedImage& image) { return concat('$', image.name); },
                        [](const Branch& branch) { return concat('(', branch->text(), ')'); },
                    },
                    value);
}

ValueType flag() {
  return {"true or false", [](std::string_view text) -> Value {
            const std::string word = lower_case(text);
            if (word == "true" || word == "yes" || word == "1") return true;
            if (word == "false" || word == "no" || word == "0") return false;
            throw BadValue();
          }};
}

ValueType any_number() { return {"a number", number(-kLargest, kLargest).read}; }

ValueType number(double least, double greatest) {
  return {concat("a number from ", least, " to ", greatest),
          [=](std::string_view text) -> Value { return read_number(text, least, greatest); }};
}

ValueType positive_number(double greatest) {
  return {concat("a number above 0, up to ", greatest),
          number(std::numeric_limits<double>::min(), greatest).read};
}

ValueType whole_number(double least, double greatest) {
  return {concat("a whole number from ", least, " to ", greatest),
          [=](std::string_view text) -> Value { return read_whole(text, least, greatest); }};
}

ValueType word(const std::vector<std::string>& words) {
  return {one_of(words), [=](std::string_view text) -> Value {
            std::string typed = lower_case(text);
            if (std::find(words.begin(), words.end(), typed) != words.end()) return typed;
            const auto near = nearest(text, words);
            throw BadValue(near ? concat("did you mean '", *near, "'?") : "");
          }};
}

ValueType sides(std::int64_t greatest) {
  return {concat("N or WxH, from 1 to ", greatest), [=](std::string_view text) -> Value {
            const auto both = read_sides(text, static_cast<double>(greatest));
            return Size{both.front(), both.back()};
          }};
}

ValueType list(std::string accepts, const std::vector<std::size_t>& counts, ValueType element) {
  return {std::move(accepts), [counts, read = std::move(element.read)](std::string_view text) {
            Numbers numbers;
            split(text, ",/;", [&](std::string_view piece) {
              if (numbers.size() == std::ranges::max(counts)) throw BadValue();
              numbers.push_back(std::get<double>(read(piece)));
            });
            if (std::ranges::count(counts, numbers.size()) == 0) throw BadValue();
            return Value(numbers);
          }};
}

ValueType either(ValueType first, ValueType second) {
  return {concat(first.accepts, " or ", second.accepts),
          [one = std::move(first.read), other = std::move(second.read)](std::string_view text) {
            try {
              return one(text);
            } catch (const BadValue&) {
              return other(text);
            }
          }};
}

ValueType colour() {
  return {"a number, one number per channel, #rrggbb, white or black",
          [](std::string_view text) -> Value {
            if (lower_case(text) == "white") text = "#ffffff";
            if (lower_case(text) == "black") text = "#000000";
            if (text.starts_with('#')) return read_hex_colour(text.substr(1));
            Colour colour;
            split(text, ",", [&](std::string_view number) {
              if (colour.channels.size() == kMaxChannels) throw BadValue();
              colour.channels.push_back(read_number(number, -kLargest, kLargest));
            });
            return colour;
          }};
}

ValueType operand() {
  return {"a number, one number per channel, an image $name, or (steps)", colour().read, true};
}

ValueType kernel() {
  return {"rows of numbers, as in 1,2,1/2,4,2/1,2,1", [](std::string_view text) -> Value {
            Kernel kernel;
            split(text, "/;", [&](std::string_view row) { read_kernel_row(row, kernel); });
            return kernel;
          }};
}

}  // namespace pixfuse::steps
