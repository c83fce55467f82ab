// Where the bytes of a view lie.
#pragma once

#include <algorithm>
#include <cstdint>

#include "pixfuse/view.hpp"

namespace pixfuse {

/// From the lowest byte of a view up to one past its highest.
struct Addresses {
  std::int64_t begin;
  std::int64_t end;
};

inline Addresses addresses_of(const ConstView& view) {
  const auto first = reinterpret_cast<std::intptr_t>(view.data());
  const std::int64_t down = (view.format().rows() - 1) * view.pitch();
  const std::int64_t along = (view.frames() - 1) * view.frame_pitch();
  return {first + std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(along, 0),
          first + std::max<std::int64_t>(down, 0) + std::max<std::int64_t>(along, 0) +
              view.format().row_bytes()};
}

inline bool is_packed(const ConstView& view) {
  return view.pitch() == view.format().row_bytes() &&
         (view.frames() == 1 || view.frame_pitch() == view.format().frame_bytes());
}

}  // namespace pixfuse
