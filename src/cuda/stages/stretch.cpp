#include "cuda/stages/stretch.hpp"

#include <cstdlib>

namespace pixfuse::cuda {

Stretch longest_stretch(std::int64_t from, std::int64_t to, const StoredAt& stored_at) {
  Stretch longest;
  Stretch current;
  for (std::int64_t place = 0; place < to - from; ++place) {
    const std::int64_t stored = stored_at(from + place);
    if (stored < 0) {
      current = {};
    } else if (current.count == 1 && std::abs(stored - current.first) == 1) {
      current.step = stored - current.first;
      ++current.count;
    } else if (current.count > 1 && stored == current.first + current.step * current.count) {
      ++current.count;
    } else {
      current = {to - from, place, 1, stored};
    }
    if (current.count > longest.count) longest = current;
  }
  return longest;
}

}  // namespace pixfuse::cuda
