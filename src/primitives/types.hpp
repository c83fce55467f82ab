// From a `Type` to the C++ type of its samples.
#pragma once

#include <cmath>
#include <cstddef>

#include "core/fail.hpp"
#include "pixfuse/format.hpp"
#include "primitives/scalar/samples.hpp"

namespace pixfuse {

/// Calls `function(T{})` for the type of `u8`, `u16` or `f32` samples.
template <class Function>
decltype(auto) with_sample(Type type, Function&& function) {
  switch (type) {
    case Type::u8: return function(scalar::u8{});
    case Type::u16: return function(scalar::u16{});
    case Type::f32: return function(scalar::f32{});
    case Type::f16:
    case Type::bf16:
    case Type::i32: break;
  }
  fail(Category::internal, "no primitive computes with ", to_string(type));
}

constexpr bool is_only_stored(Type type) { return type == Type::f16 || type == Type::bf16; }

/// As `with_sample`, with the types that are only stored too.
template <class Function>
decltype(auto) with_stored_sample(Type type, Function&& function) {
  if (type == Type::f16) return function(scalar::f16{});
  if (type == Type::bf16) return function(scalar::bf16{});
  return with_sample(type, function);
}

/// `full_range`, for the types that primitives take. It is where integers saturate, and the value
/// of opaque. The white of an image's colours is `Format::white`.
constexpr int white(Type type) { return static_cast<int>(full_range(type).value()); }

/// Whether a sample of that type can have the value. An `f32` takes any, rounded.
inline bool holds_sample(Type type, double value) {
  return type == Type::f32 || (value >= 0 && value <= white(type) && value == std::trunc(value));
}

}  // namespace pixfuse
