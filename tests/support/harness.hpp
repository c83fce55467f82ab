// The one conformance harness: any pipeline, on any executor, against the reference.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/canvas.hpp"

namespace pixfuse::test {

/// A pipeline may use these operands, which have the input's size. Only the first differs from
/// frame to frame.
///
///   $like   the input's format
///   $gray   one channel of u8
///   $real   the input's colours as f32, in RGB order, planar
Graph lowered(const std::string& pipeline, const Format& input);
/// For a part of a chain whose operands are like its `original` input.
Graph lowered(const std::string& pipeline, const Format& input, const Format& original);

/// What a `Format` says of a pixel, as in `{3, Type::u16}`.
struct Kind {
  int channels = 1;
  Type type = Type::u8;
  ChannelOrder order = ChannelOrder::rgb;
  bool alpha = false;
  bool planar = false;

  [[nodiscard]] Format sized(std::int64_t width, std::int64_t height) const {
    return {width, height, channels, type, order, alpha, planar};
  }
};

struct Case {
  std::string pipeline;
  Format format;
  std::int64_t frames = 1;
  Layout input = {};
  Layout output = {};
  std::uint64_t seed = 1;
  Oddities oddities = Oddities::none;
  bool stores_measured = false;
};

/// As C++ that makes the same case.
std::string to_string(const Case& test);

/// Random pixels for the operands that the graph names. They are the same for any graph.
std::vector<Canvas> operands_for(const Case& test, const Graph& graph);

struct Outcome {
  std::optional<Canvas> image;
  std::vector<double> values;

  [[nodiscard]] std::size_t hash() const;
};

/// Runs a graph on the case's random pixels, or else on `input`.
Outcome outcome_of(const Backend& backend, const Case& test, const Graph& graph,
                   const Canvas* input = nullptr);

/// Whether the back end gives the reference's bytes or values, and touches no guard byte.
::testing::AssertionResult conforms(const Backend& backend, const Case& test);

/// Checks a pipeline on sizes from 1x1 to several tiles, packed, aligned and awkwardly laid out.
::testing::AssertionResult conforms_at_all_sizes(const Backend& backend,
                                                 const std::string& pipeline, int channels);
::testing::AssertionResult conforms_at_all_sizes(const Backend& backend,
                                                 const std::string& pipeline, const Kind& kind,
                                                 bool stores_measured = false);

/// The samples or values that a pipeline gives for one packed frame.
std::vector<double> result_of(const Backend& backend, const std::string& pipeline,
                              const Format& format, const std::vector<int>& samples);

/// The same, for any samples. Those of a planar image are given, and returned, plane by plane.
std::vector<double> real_result_of(const Backend& backend, const std::string& pipeline,
                                   const Format& format, const std::vector<double>& samples);

/// The base of tests that run on each of several back ends. Skips those that cannot run here.
class OnEachBackend : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
};

}  // namespace pixfuse::test
