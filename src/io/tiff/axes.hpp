// An array may have any axes, while a stack has planes, channels and time points.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// For each axis, the one of the stack that it counts towards: `z`, `c` or `t`.
/// - `Z`, `C` and `T` are what they say.
/// - Others take what is still free, from the right, as in ImageJ's `TZCYX`; but one alone is `z`.
/// - Once nothing is free, an axis is folded into its slower neighbour, as OME's Modulo axes are.
std::string roles_of(std::span<const Stack::Axis> axes);

/// The stack that an array with these leading axes makes. Their product must not overflow.
Stack stack_of_axes(std::vector<Stack::Axis> axes);

/// The stack's own axes, without those that have been picked from. If they do not describe it, its
/// planes, channels and time points instead.
std::vector<Stack::Axis> axes_of(const Stack& stack);

/// The length of the axis `z`, `c` or `t`.
template <class AnyStack>
auto& length_along(AnyStack& stack, char role) {
  return role == 'z' ? stack.planes : (role == 'c' ? stack.channels : stack.times);
}

constexpr char letter_of_role(char role) { return static_cast<char>(role - 'a' + 'A'); }

/// The order of the axes that are longer than 1, from the one that changes fastest.
std::string effective_order(const Stack& stack);

}  // namespace pixfuse::io
