#include "core/fail.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace pixfuse {

std::string number_text(double value) {
  // The shortest form of 100000 would be 1e+05.
  if (value == std::trunc(value) && std::abs(value) < 1e15) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace pixfuse
