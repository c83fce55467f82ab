// A graph's results, as callers see them: their formats, and the memory that is to take them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pixfuse/results.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// For the calls that speak of one result: throws if the graph has several outputs.
void check_one_result(const Graph& graph);

/// The format of the graph's one result for this input, whose profile goes with it as far as it
/// holds.
Format result_format(const Graph& graph, const Format& input);
std::vector<ResultFormat> result_formats(const Graph& graph, const Format& input);

/// With room for the values of so many frames.
Measurements measurements_for(const Result& result, std::int64_t frames);
/// New memory for each result. Adds a target for each.
Results results_for(const Graph& graph, const ConstView& input, Targets& targets);

// These give `Call::outputs`. They throw unless there is memory for each result, and no other.

std::vector<View> outputs_for(const Graph& graph, const ConstView& input, const Targets& targets);
/// For a graph with one result, which may be a measurement that stores its image.
std::vector<View> outputs_for(const Graph& graph, const ConstView& input,
                              const std::optional<View>& image,
                              const std::optional<Target::Values>& values = {});

/// The reverse of `outputs_for`.
Targets targets_of(const Graph& graph, std::span<const View> outputs);

}  // namespace pixfuse
