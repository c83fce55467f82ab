// A pixel program, as the CPU runs it: a list of loops over runs of floats.
#pragma once

#include <vector>

#include "cpu/kernels/numbers.hpp"
#include "primitives/graph.hpp"
#include "primitives/sample_program.hpp"

namespace pixfuse::cpu {

struct Schedule {
  /// The first runs hold the planes of a chunk, on their way from the inputs or to the result.
  static constexpr Index kPlaneRuns = kMaxChannels;
  static constexpr Index kNoRun = -1;

  /// `program` gives the results of the node's own.
  Schedule(const PixelProgram& program, const Graph& graph, const Node& node);

  std::vector<SampleInstruction> code;
  std::vector<int> results;
  /// More than 1 if the channels are all treated alike, and so need not be parted. A run then has
  /// the samples of whole pixels, and there is one result.
  int samples_in_pixel = 1;
  std::vector<Index> run_of;  ///< For each instruction; `kNoRun` if nothing needs it.
  Index run_count = kPlaneRuns;
};

}  // namespace pixfuse::cpu
