#include <algorithm>

#include "core/fail.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {

Case random_resampling_case(std::uint64_t seed) {
  Random random(seed);
  Kind kind{draw(random, 1, 4), pick<Type>(random, {Type::u8, Type::u8, Type::u16})};
  kind.alpha = kind.channels % 2 == 0 && draw(random, 0, 2) == 0;
  kind.planar = draw(random, 0, 3) == 0;
  const int width = draw(random, 1, pick<int>(random, {9, 150, 300}));
  const int height = draw(random, 1, pick<int>(random, {9, 100}));
  const int bound = pick<int>(random, {1, 1, 2, 3, 3, 5});
  const auto source_side = [&](int side) {
    return draw(random, 0, 1) == 0 ? std::max(bound * side - draw(random, 0, 2), 1)
                                   : draw(random, 1, bound * side);
  };
  const Format format = kind.sized(source_side(width), source_side(height));
  const auto filter =
      pick<const char*>(random, {"", " filter=cubic", " filter=lanczos", " filter=area",
                                 " antialias=false", " filter=lanczos antialias=false"});
  const auto next = pick<const char*>(random, {"", "", " | threshold 99", " | box 5",
                                               " | pad 19,3 | flip horizontal", " | planar"});
  const bool is_aligned = draw(random, 0, 1) == 0;
  return {concat("resize ", width, 'x', height, filter, next),
          format,
          draw(random, 1, 2),
          is_aligned ? Layout::aligned(format) : Layout::random(random, format),
          {},
          seed};
}

}  // namespace pixfuse::test
