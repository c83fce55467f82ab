// Seeded random chains of steps.
#pragma once

#include <cstdint>
#include <string>

#include "support/harness.hpp"

namespace pixfuse::test {

/// Up to six steps, on an image of random size, kind, batch and layout.
Case random_case(std::uint64_t seed);

/// The same, with more steps, which go back to earlier images and combine them in any order.
Case random_branching_case(std::uint64_t seed);

/// A `resize` of integers, perhaps with a step after it. Its ratios are often at the bounds where a
/// GPU changes its kernel.
Case random_resampling_case(std::uint64_t seed);

/// Pipeline text for a kernel of random whole taps.
std::string random_kernel(Random& random, int width, int height, int least, int greatest);

/// The seeds of the random cases to run: `usual` of them from 0, unless PIXFUSE_TEST_CHAINS and
/// PIXFUSE_TEST_FIRST_CHAIN ask for others.
std::vector<int> chain_seeds(int usual);

}  // namespace pixfuse::test
