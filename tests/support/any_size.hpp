// Frames of any sizes, or boxes of them, on the one plan that serves them all.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "support/harness.hpp"

namespace pixfuse::test {

struct AnySizeCase {
  std::string pipeline;  ///< It gives an image, and has no operands.
  Kind kind;
  std::vector<std::pair<int, int>> sizes;
  /// Rows of an index, x, y, width and height, which only the GPU looks at.
  std::vector<std::array<float, 5>> boxes = {};
  std::uint64_t seed = 1;
};

/// Whether each result is the reference's for that frame or region alone, or zeros for a box that
/// has no pixel.
::testing::AssertionResult conforms(const Backend& gpu, const AnySizeCase& test);

/// Each filter, type and way of placing, with other steps after it.
std::vector<AnySizeCase> any_size_cases();
AnySizeCase random_any_size_case(std::uint64_t seed);

}  // namespace pixfuse::test
