// Pipelines with several outputs, each held to what its own steps give alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/harness.hpp"

namespace pixfuse::test {

struct OutputsCase {
  Case whole;
  /// For each output in turn, a pipeline with no `output` that gives the same.
  std::vector<std::string> alone = {};
};

/// A random branching chain, with images, planes and measurements taken from it along the way.
OutputsCase random_outputs_case(std::uint64_t seed);

/// Whether each result has the bytes or values that the reference gives for it alone, and no guard
/// byte is touched.
::testing::AssertionResult each_conforms(const Backend& backend, const OutputsCase& test);

}  // namespace pixfuse::test
