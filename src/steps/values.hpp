// The kinds of value that a parameter can take, and how each is read and printed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/limits.hpp"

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
  Format format;
};

/// `(steps)`
using Branch = std::shared_ptr<const Chain>;

/// A `std::string` is one of a list of words, in lower case.
using Value =
    std::variant<bool, double, std::string, Size, Numbers, Kernel, Colour, NamedImage, Branch>;

/// Text that reads back as the same value.
std::string to_text(const Value& value);

/// Thrown by `ValueType::read`. It holds any advice beyond what the type accepts, or is empty.
struct BadValue : std::runtime_error {
  explicit BadValue(const std::string& advice = "") : std::runtime_error(advice) {}
};

struct ValueType {
  std::string accepts;  ///< As in `a number from 0 to 1`.
  std::function<Value(std::string_view)> read;
  bool takes_images = false;  ///< Whether it may be a `NamedImage` or a `Branch` too.
};

ValueType flag();                                       ///< `bool`
ValueType any_number();                                 ///< `double`, finite
ValueType number(double least, double greatest);        ///< `double`
ValueType positive_number(double greatest);             ///< `double`
ValueType whole_number(double least, double greatest);  ///< `double`
ValueType word(const std::vector<std::string>& words);  ///< `std::string`
ValueType sides(std::int64_t greatest);                 ///< `Size`; a lone number is a square
ValueType colour();                                     ///< `Colour`
ValueType operand();                                    ///< `Colour`, or an image
ValueType kernel();                                     ///< `Kernel`

/// `Numbers`, each of which is an `element`. `counts` says how many there may be.
ValueType list(std::string accepts, const std::vector<std::size_t>& counts, ValueType element);

/// A value of the first type that takes the text.
ValueType either(ValueType first, ValueType second);

}  // namespace pixfuse::steps
