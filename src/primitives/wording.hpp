// What the descriptions of primitives share.
#pragma once

#include <array>
#include <cstddef>

namespace pixfuse {

/// The name in the place of an enumerator.
template <class Enum, class... Names>
const char* name_of(Enum value, Names... names) {
  return std::array<const char*, sizeof...(names)>{names...}.at(static_cast<std::size_t>(value));
}

inline const char* by_alpha(bool weigh_alpha) { return weigh_alpha ? ", weighted by alpha" : ""; }

}  // namespace pixfuse
