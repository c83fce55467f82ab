#include "primitives/border.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace pixfuse {

std::optional<std::int64_t> resolve_outside(BorderRule rule, std::int64_t index,
                                            std::int64_t size) {
  switch (rule) {
    case BorderRule::mirror: {
      const std::int64_t period = std::max<std::int64_t>(2 * size - 2, 1);
      const std::int64_t phase = floor_mod(index, period);
      return phase < size ? phase : period - phase;
    }
    case BorderRule::symmetric: {
      const std::int64_t phase = floor_mod(index, 2 * size);
      return phase < size ? phase : 2 * size - 1 - phase;
    }
    case BorderRule::replicate: return index < 0 ? 0 : size - 1;
    case BorderRule::wrap: return floor_mod(index, size);
    case BorderRule::constant:
    case BorderRule::shrink: break;
  }
  return std::nullopt;
}

std::string_view to_string(BorderRule rule) {
  switch (rule) {
    case BorderRule::mirror: return "mirror";
    case BorderRule::symmetric: return "symmetric";
    case BorderRule::replicate: return "replicate";
    case BorderRule::wrap: return "wrap";
    case BorderRule::constant: return "constant";
    case BorderRule::shrink: return "shrink";
  }
  return "unknown";
}

}  // namespace pixfuse
