// Numbers in a caller's memory, of any of the types that a caller may give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "pixfuse/numbers.hpp"

namespace pixfuse {

constexpr std::int64_t bytes_of(NumberType type) {
  return type == NumberType::f32 || type == NumberType::i32 ? 4 : 8;
}

/// The place is in host memory, and need not be aligned.
inline double number_at(const std::byte* place, NumberType type) {
  const auto read = [&](auto number) {
    std::memcpy(&number, place, sizeof(number));
    return static_cast<double>(number);
  };
  switch (type) {
    case NumberType::f32: return read(float{});
    case NumberType::f64: return read(double{});
    case NumberType::i32: return read(std::int32_t{});
    case NumberType::i64: break;
  }
  return read(std::int64_t{});
}

/// One of a call's open numbers, for each frame.
struct NumberColumn {
  const std::byte* data = nullptr;  ///< On the GPU. If this is null, all frames have `value`.
  std::int64_t pitch = 0;
  NumberType type = NumberType::f64;
  double value = 0;
};

/// The open numbers of a call: see primitives/number.hpp.
struct NumberTable {
  std::span<const NumberColumn> columns = {};
  std::int64_t first_row = 0;  ///< That of the call's first frame.
};

}  // namespace pixfuse
