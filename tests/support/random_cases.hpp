// Seeded random chains of steps.
#pragma once

#include <cstdint>
#include <string>

#include "support/harness.hpp"

namespace pixfuse::test {

/// Up to six steps, on an image of random size, kind, batch and layout.
Case random_case(std::uint64_t seed);

/// Pipeline text for a kernel of random whole taps.
std::string random_kernel(Random& random, int width, int height, int least, int greatest);

/// How many random cases to run: `usual`, unless PIXFUSE_TEST_CHAINS asks for another number.
int chain_count(int usual);

}  // namespace pixfuse::test
