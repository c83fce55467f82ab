// The kinds of number that a row can hold, and the runs that kernels take.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "pixfuse/format.hpp"
#include "primitives/scalar/samples.hpp"

namespace pixfuse::cpu {

using Byte = std::uint8_t;
using Index = std::int64_t;
using scalar::f32;
using scalar::i64;
using scalar::u16;
using scalar::u32;
using scalar::u64;
using scalar::u8;
using f64 = double;

/// The lanes of the widest vector of bytes.
inline constexpr Index kLeastRun = 64;

inline constexpr Index kCacheLine = 64;

/// How far ahead of a run in an image to fetch.
inline constexpr Index kLookAhead = 16 << 10;

/// A hint to bring a line into the second cache. It is no access, and the address need not exist.
[[gnu::always_inline]] inline void fetch(const void* near, Index offset) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(near) + offset;
  __builtin_prefetch(reinterpret_cast<const void*>(address), /*rw=*/0, /*locality=*/2);
}

/// The runs that a kernel combines, place by place.
template <class T>
using Terms = std::span<const T* const>;

/// Between the stages of one primitive, rows hold sums, products and rank keys as well as samples.
enum class Number { u8, u16, u32, u64, f32, f64 };
inline constexpr int kNumberCount = 6;

/// The 16-bit floats and `i32` are only moved, so they pass as unsigned numbers of their size.
constexpr Number number_of(Type type) {
  switch (type) {
    case Type::u8: break;
    case Type::u16:
    case Type::f16:
    case Type::bf16: return Number::u16;
    case Type::f32: return Number::f32;
    case Type::i32: return Number::u32;
  }
  return Number::u8;
}

template <class T>
inline constexpr Number kNumber = std::is_same_v<T, u8>    ? Number::u8
                                  : std::is_same_v<T, u16> ? Number::u16
                                  : std::is_same_v<T, u32> ? Number::u32
                                  : std::is_same_v<T, u64> ? Number::u64
                                  : std::is_same_v<T, f32> ? Number::f32
                                                           : Number::f64;

/// Calls `function(T{})` for whichever of `Ts` the number is.
template <class T, class... Ts, class Function>
decltype(auto) with_one_of(Number number, Function&& function) {
  if constexpr (sizeof...(Ts) > 0) {
    if (number != kNumber<T>) return with_one_of<Ts...>(number, function);
  }
  return function(T{});
}

template <class Function>
decltype(auto) with_number(Number number, Function&& function) {
  return with_one_of<u8, u16, u32, u64, f32, f64>(number, function);
}

inline int bytes_of(Number number) {
  return with_number(number, [](auto value) { return static_cast<int>(sizeof value); });
}

/// Stages pass rows on as bytes.
template <class T>
const T* row_of(const Byte* row) {
  return reinterpret_cast<const T*>(row);
}

template <class T>
T* row_of(Byte* row) {
  return reinterpret_cast<T*>(row);
}

template <class T>
Byte* bytes_at(T* row) {
  return reinterpret_cast<Byte*>(row);
}

template <class T>
const Byte* bytes_at(const T* row) {
  return reinterpret_cast<const Byte*>(row);
}

}  // namespace pixfuse::cpu
