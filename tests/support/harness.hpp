// The one conformance harness: any pipeline, on any executor, against the reference.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/canvas.hpp"

namespace pixfuse::test {

struct Case {
  std::string pipeline;
  Format format;
  std::int64_t frames = 1;
  Layout input = {};
  Layout output = {};
  std::uint64_t seed = 1;
};

/// Whether the back end gives the reference's bytes or values, and touches no guard byte.
::testing::AssertionResult conforms(const Backend& backend, const Case& test);

/// Checks a pipeline on sizes from 1x1 to several tiles, packed, aligned and awkwardly laid out.
::testing::AssertionResult conforms_at_all_sizes(const Backend& backend,
                                                 const std::string& pipeline, int channels);

/// The samples or values that a pipeline gives for one packed frame.
std::vector<double> result_of(const Backend& backend, const std::string& pipeline,
                              const Format& format, const std::vector<int>& samples);

/// The base of tests that run on each of several back ends. Skips those that cannot run here.
class OnEachBackend : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
};

}  // namespace pixfuse::test
