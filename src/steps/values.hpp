// The kinds of value that a parameter can take, and how each is read and printed.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pixfuse::steps {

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

/// A `std::string` is one of a list of words, in lower case.
using Value = std::variant<bool, double, std::string, Size, Numbers, Kernel>;

/// Text that reads back as the same value.
std::string to_text(const Value& value);

/// Thrown by `ValueType::read`. It holds any advice beyond what the type accepts, or is empty.
struct BadValue : std::runtime_error {
  explicit BadValue(const std::string& advice = "") : std::runtime_error(advice) {}
};

struct ValueType {
  std::string accepts;  ///< As in `a number from 0 to 1`.
  std::function<Value(std::string_view)> read;
};

ValueType flag();                                       ///< `bool`
ValueType any_number();                                 ///< `double`, finite
ValueType number(double least, double greatest);        ///< `double`
ValueType positive_number(double greatest);             ///< `double`
ValueType whole_number(double least, double greatest);  ///< `double`
ValueType word(const std::vector<std::string>& words);  ///< `std::string`
ValueType window_size();                                ///< `Size`
ValueType image_size();                                 ///< `Size`
ValueType whole_pair(double magnitude);                 ///< `Numbers`
ValueType colour();  ///< `Numbers`: one for all channels, or each
ValueType kernel();  ///< `Kernel`

}  // namespace pixfuse::steps
