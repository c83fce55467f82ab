// The kinds of value that a parameter can take, and how each is read and printed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/limits.hpp"
#include "pixfuse/steps.hpp"

namespace pixfuse::steps {

class Chain;

struct Size {
  std::int64_t width = 0;
  std::int64_t height = 0;
};

using Numbers = std::vector<double>;

struct Kernel {
  int width = 0;
  int height = 0;
  Numbers taps;  ///< Row by row.
};

/// One number for all channels, or one for each, in RGB order.
struct Colour {
  Numbers channels;
  bool in_255ths = false;  ///< Of white, as `#rrggbb` is. Otherwise in the image's own units.
};

/// A `$name` that has turned out to be an image.
struct NamedImage {
  std::string name;
  Format format;  ///< Only of a caller's image. `format_of` knows those that steps name too.
};

/// What a caller has given for a whole list or table, or for one frame of many.
struct GivenNumbers {
  Numbers values;
  std::size_t rows = 1;
  bool varies = false;  ///< Whether other frames have values of their own.
  /// If they are left open: see `Number`. The values are then stand-ins.
  std::optional<int> first_column = {};
  bool is_unchecked = false;  ///< Whether they are open, and no `Condition` will be tried on them.

  bool operator==(const GivenNumbers&) const = default;
};

/// What each `$name` stands for: numbers, or an image of some format. Names are in lower case.
using Bindings = std::map<std::string, std::variant<double, Format, GivenNumbers>>;

struct ParsedFormula;

struct Expression {
  std::shared_ptr<const ParsedFormula> formula;
  Bindings bindings = {};  ///< Of its `$name`s, once they are known.
};

/// `(steps)`
using Branch = std::shared_ptr<const Chain>;

/// A `std::string` is one of a list of words, in lower case.
using Value = std::variant<bool, double, std::string, Size, Numbers, Kernel, Colour, NamedImage,
                           Branch, Expression>;

/// Text that reads back as the same value.
std::string to_text(const Value& value);

/// Thrown by `ValueType::read`. It holds any advice beyond what the type accepts, or is empty.
struct BadValue : std::runtime_error {
  explicit BadValue(const std::string& advice = "") : std::runtime_error(advice) {}
};

/// Gives the number that a `$name` stands for, by its name. An empty one serves to check a value
/// whose numbers are not known yet: each `$name` then counts as a number within range.
using NumberOf = std::function<double(const std::string&)>;

struct ValueType {
  std::string accepts;  ///< As in `a number from 0 to 1`.
  std::vector<ValueForm> forms;
  std::function<Value(std::string_view, const NumberOf&)> read;

  [[nodiscard]] bool takes(ValueForm::Kind kind) const;
  /// Whether it may be a `NamedImage` or a `Branch`.
  [[nodiscard]] bool takes_images() const { return takes(ValueForm::Kind::image); }
};

ValueType flag();                                       ///< `bool`
ValueType any_number();                                 ///< `double`, finite
ValueType number(double least, double greatest);        ///< `double`
ValueType positive_number(double greatest);             ///< `double`
ValueType whole_number(double least, double greatest);  ///< `double`
ValueType word(const std::vector<std::string>& words);  ///< `std::string`
ValueType sample_type(const std::vector<Type>& types);  ///< `std::string`
ValueType sides(std::int64_t greatest);                 ///< `Size`; a lone number is a square
ValueType colour();                                     ///< `Colour`
ValueType operand();                                    ///< `Colour`, or an image
ValueType image_operand();                              ///< An image alone
ValueType new_name();                                   ///< `std::string`
ValueType image_name();                                 ///< `NamedImage`, once it is bound
ValueType formula();                                    ///< `Expression`
ValueType kernel();                                     ///< `Kernel`

/// `Numbers`, each of which is an `element`. `counts` says how many there may be.
ValueType list(std::string accepts, const std::vector<int>& counts, ValueType element);

/// A value of the first type that takes the text.
ValueType either(ValueType first, ValueType second);

}  // namespace pixfuse::steps
