// The search for Otsu's level skips most levels. Here it meets one that tries them all.
#include "primitives/scalar/otsu.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "primitives/reduce.hpp"

namespace pixfuse::test {
namespace {

TEST(OtsuLevel, IsTheBestOfAllLevels) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int end) { return std::uniform_int_distribution(0, end - 1)(random); };
    const int count = seed % 20 == 0 ? 65'536 : 2 + below(1500);
    std::vector<scalar::Total> bins(count);
    for (int clusters = below(6); clusters > 0; --clusters) {
      const int first = below(count);
      const int spread = 1 + below(1 + below(count - first));
      const int height = seed % 2 == 0 ? 1 : 1 + below(100'000);
      for (int samples = 1 << below(11); samples > 0; --samples) {
        const int bin = first + below(spread);
        bins[bin].low += height;
        // A mirror image makes ties.
        if (seed % 3 == 0) bins[count - 1 - bin].low += height;
      }
    }
    const scalar::Mass all = scalar::mass_of(bins.data(), 0, count);
    ASSERT_EQ(otsu_level(bins.data(), count),
              scalar::best_split(bins.data(), 0, count, {}, all).level())
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace pixfuse::test
