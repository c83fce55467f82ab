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
#include "steps/formulas/formula.hpp"
#include "steps/variable_names.hpp"

namespace pixfuse::steps {
namespace {

constexpr double kLargest = std::numeric_limits<float>::max();
constexpr double kLargestTap = 1e9;

using Form = ValueForm::Kind;

/// Calls `visit` with each piece of the text between separators. A letter in a `$name` is none.
template <class Visit>
void split(std::string_view text, std::string_view separators, Visit visit) {
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (separators.find(text[at]) != separators.npos) {
      visit(Span{begin, at}.in(text));
      begin = at + 1;
    }
    at += std::max<std::size_t>(variable_length(text.substr(at)), 1);
  }
  visit(text.substr(begin));
}

/// A number as it is written, or a `$name`, which may have a sign before it.
double read_number(std::string_view text, double least, double greatest,
                   const NumberOf& number_of) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const std::string_view unsigned_text = text.substr(text.starts_with('-') ? 1 : 0);
  double value = 0;
  if (unsigned_text.starts_with('$')) {
    if (variable_length(unsigned_text) != unsigned_text.size()) throw BadValue();
    if (!number_of) return std::clamp(1.0, least, greatest);
    value = number_of(name_in(unsigned_text)) * (text.starts_with('-') ? -1 : 1);
  } else {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) throw BadValue();
  }
  const bool in_range = value >= least && value <= greatest;  // false for NaN
  if (!in_range) throw BadValue();
  return value + 0.0;  // makes -0 into 0
}

double read_whole(std::string_view text, double least, double greatest, const NumberOf& number_of) {
  const double value = read_number(text, least, greatest, number_of);
  if (value != std::trunc(value)) throw BadValue();
  return value;
}

/// One or two sides.
std::vector<std::int64_t> read_sides(std::string_view text, double greatest,
                                     const NumberOf& number_of) {
  std::vector<std::int64_t> sides;
  split(text, "xX", [&](std::string_view side) {
    if (sides.size() == 2) throw BadValue();
    sides.push_back(static_cast<std::int64_t>(read_whole(side, 1, greatest, number_of)));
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

void read_kernel_row(std::string_view row, const NumberOf& number_of, Kernel& kernel) {
  int width = 0;
  ++kernel.height;
  split(row, ",", [&](std::string_view tap) {
    if (kernel.taps.size() == kMaxTaps) throw BadValue(concat("the limit is ", kMaxTaps, " taps"));
    ++width;
    try {
      kernel.taps.push_back(read_number(tap, -kLargestTap, kLargestTap, number_of));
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
                        [](const Expression& each) { return concat('"', each.formula->text, '"'); },
                    },
                    value);
}

bool ValueType::takes(Form kind) const {
  return std::ranges::count(forms, kind, &ValueForm::kind) > 0;
}

ValueType flag() {
  return {"true or false",
          {{Form::flag, 0, 1}},
          [](std::string_view text, const NumberOf& number_of) -> Value {
            const std::string word = lower_case(text);
            if (word == "true" || word == "yes" || word == "1") return true;
            if (word == "false" || word == "no" || word == "0") return false;
            if (!word.starts_with('$')) throw BadValue();
            return read_whole(word, 0, 1, number_of) == 1;
          }};
}

ValueType number(double least, double greatest) {
  return {concat("a number from ", least, " to ", greatest),
          {{Form::number, least, greatest}},
          [=](std::string_view text, const NumberOf& number_of) -> Value {
            return read_number(text, least, greatest, number_of);
          }};
}

ValueType any_number() {
  ValueType type = number(-kLargest, kLargest);
  type.accepts = "a number";
  return type;
}

ValueType positive_number(double greatest) {
  ValueType type = number(std::numeric_limits<double>::min(), greatest);
  type.accepts = concat("a number above 0, up to ", greatest);
  return type;
}

ValueType whole_number(double least, double greatest) {
  return {concat("a whole number from ", least, " to ", greatest),
          {{Form::whole_number, least, greatest}},
          [=](std::string_view text, const NumberOf& number_of) -> Value {
            return read_whole(text, least, greatest, number_of);
          }};
}

ValueType word(const std::vector<std::string>& words) {
  return {one_of(words),
          {{.kind = Form::word, .choices = words}},
          [=](std::string_view text, const NumberOf&) -> Value {
            std::string typed = lower_case(text);
            if (std::find(words.begin(), words.end(), typed) != words.end()) return typed;
            const auto near = nearest(text, words);
            throw BadValue(near ? concat("did you mean '", *near, "'?") : "");
          }};
}

ValueType sample_type(const std::vector<Type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type type : types) names.emplace_back(to_string(type));
  ValueType type = word(names);
  type.forms.front().kind = Form::sample_type;
  return type;
}

ValueType sides(std::int64_t greatest) {
  const auto most = static_cast<double>(greatest);
  return {concat("N or WxH, from 1 to ", greatest),
          {{Form::size, 1, most}},
          [=](std::string_view text, const NumberOf& number_of) -> Value {
            const auto both = read_sides(text, most, number_of);
            return Size{both.front(), both.back()};
          }};
}

ValueType list(std::string accepts, const std::vector<int>& counts, ValueType element) {
  const ValueForm& each = element.forms.front();
  return {
      std::move(accepts),
      {{Form::numbers, each.least, each.greatest, {}, counts}},
      [counts, read = std::move(element.read)](std::string_view text, const NumberOf& number_of) {
        Numbers numbers;
        split(text, ",/;", [&](std::string_view piece) {
          if (std::ssize(numbers) == std::ranges::max(counts)) throw BadValue();
          numbers.push_back(std::get<double>(read(piece, number_of)));
        });
        if (std::ranges::count(counts, std::ssize(numbers)) == 0) throw BadValue();
        return Value(numbers);
      }};
}

ValueType either(ValueType first, ValueType second) {
  first.forms.insert(first.forms.end(), second.forms.begin(), second.forms.end());
  return {concat(first.accepts, " or ", second.accepts), std::move(first.forms),
          [one = std::move(first.read), other = std::move(second.read)](std::string_view text,
                                                                        const NumberOf& number_of) {
            try {
              return one(text, number_of);
            } catch (const BadValue&) {
              return other(text, number_of);
            }
          }};
}

ValueType colour() {
  return {"a number, one number per channel, #rrggbb, white or black",
          {{Form::colour, -kLargest, kLargest}},
          [](std::string_view text, const NumberOf& number_of) -> Value {
            if (lower_case(text) == "white") text = "#ffffff";
            if (lower_case(text) == "black") text = "#000000";
            if (text.starts_with('#')) return read_hex_colour(text.substr(1));
            Colour colour;
            split(text, ",", [&](std::string_view number) {
              if (colour.channels.size() == kMaxChannels) throw BadValue();
              colour.channels.push_back(read_number(number, -kLargest, kLargest, number_of));
            });
            return colour;
          }};
}

ValueType operand() {
  ValueType type = colour();
  type.accepts = "a number, one number per channel, an image $name, or (steps)";
  type.forms.push_back({Form::image});
  return type;
}

ValueType image_operand() {
  ValueType type = operand();  // it reads numbers, so that its step can name the remedy
  type.accepts = "an image $name, or (steps)";
  type.forms = {{Form::image}};
  return type;
}

ValueType new_name() {
  return {
      "a name of letters, digits and _",
      {{Form::new_name}},
      [](std::string_view text, const NumberOf&) -> Value {
        const std::string variable = concat('$', text);
        if (text.empty() || text.starts_with('{') || variable_length(variable) != variable.size())
          throw BadValue();
        return lower_case(text);
      }};
}

ValueType image_name() {
  ValueType type = new_name();
  type.forms = {{Form::image_name}};
  return type;
}

ValueType formula() {
  return {"a formula", {{Form::formula}}, [](std::string_view text, const NumberOf&) -> Value {
            return Expression{
                std::make_shared<const ParsedFormula>(parse_formula(text, {0, text.size()}))};
          }};
}

ValueType kernel() {
  return {"rows of numbers, as in 1,2,1/2,4,2/1,2,1",
          {{Form::kernel, -kLargestTap, kLargestTap}},
          [](std::string_view text, const NumberOf& number_of) -> Value {
            Kernel kernel;
            split(text, "/;",
                  [&](std::string_view row) { read_kernel_row(row, number_of, kernel); });
            return kernel;
          }};
}

}  // namespace pixfuse::steps
