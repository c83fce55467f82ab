// Where an axis of a source's result follows the stored image, pixel for pixel.
#pragma once

#include <cstdint>
#include <functional>

namespace pixfuse::cuda {

/// Gives the stored row or column at a place in a source's result; negative for none.
using StoredAt = std::function<std::int64_t(std::int64_t place)>;

/// Of so many `places`, `count` from `first_place` on are neighbours in the stored image.
struct Stretch {
  std::int64_t places = 0;
  std::int64_t first_place = 0;
  std::int64_t count = 0;
  std::int64_t first = 0;  ///< As stored.
  std::int64_t step = 1;   ///< Or -1.
};

/// Among the places from `from` up to `to`, which it counts from `from`.
Stretch longest_stretch(std::int64_t from, std::int64_t to, const StoredAt& stored_at);

}  // namespace pixfuse::cuda
