// From a `Type` to the C++ type of its samples.
#pragma once

#include <cstddef>

#include "pixfuse/format.hpp"
#include "primitives/scalar/samples.hpp"

namespace pixfuse {

/// Calls `function(T{})` for the type of `u8`, `u16` or `f32` samples.
template <class Function>
decltype(auto) with_sample(Type type, Function&& function) {
  if (type == Type::u8) return function(scalar::u8{});
  if (type == Type::u16) return function(scalar::u16{});
  return function(scalar::f32{});
}

/// The same, with the types that are only stored too.
template <class Function>
decltype(auto) with_stored_sample(Type type, Function&& function) {
  if (type == Type::f16) return function(scalar::f16{});
  if (type == Type::bf16) return function(scalar::bf16{});
  return with_sample(type, function);
}

/// The value of white, and of opaque.
constexpr int white(Type type) { return type == Type::u8 ? 255 : (type == Type::u16 ? 65'535 : 1); }

}  // namespace pixfuse
