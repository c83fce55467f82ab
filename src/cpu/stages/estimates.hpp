// What a stage will cost in time and in memory, known before it is made.
#pragma once

#include <algorithm>
#include <cmath>

#include "cpu/region.hpp"

namespace pixfuse::cpu {

/// The unit of computing: one byte of one term, loaded from the cache and folded in.
inline constexpr double kSecondsPerTermByte = 8e-12;
/// One operation of a plain loop that has no vectors, in the same unit.
inline constexpr double kScalarStep = 40;

/// For each sample of a node's result.
struct Cost {
  double term_bytes;
  double working_bytes;  ///< Those that a strip keeps coming back to, down one column.
};

/// Of a stage that does little more than move each sample.
inline Cost light_cost(const Format& input) {
  const double bytes = sample_bytes(input.type);
  return {3 * bytes, bytes};
}

/// The terms that a `Ladder` folds for each sample.
inline double ladder_terms(int width) {
  return std::min<double>({1.0 * width, 2 + 3 * std::log2(width), 30});
}

/// Upper bounds, in bytes. They are doubles, since those of an absurd pass can overflow 64 bits.
/// tests/faults holds them to the real allocations.
struct PassMemory {
  double tables = 0;  ///< Shared by all threads.
  double chain = 0;   ///< The stages and row buffers of one thread.
};

// The objects of a node's stages, and the slack at the end of their buffers. The pass counts these
// once for each node, and a row for each of its inputs.
inline constexpr double kStageBytes = 4 << 10;
inline constexpr double kWindowBytes = 12 << 10;

inline double real(Index count) { return static_cast<double>(count); }

/// A `Ring` of so many rows, with so many numbers in each.
inline double ring_bytes(double rows, double numbers, double number_bytes) {
  const double row = std::max<double>(numbers * number_bytes, kLeastRun * sizeof(f64));
  return rows * (row + kLeastRun * std::min<double>(number_bytes, sizeof(f64)) + kCacheLine);
}

/// One node in its widest strip.
struct Extent {
  const Graph& graph;
  const Node& node;
  Orientation orientation;
  double strips;         ///< Side by side.
  double columns;        ///< Of its result.
  double input_columns;  ///< That it needs for them.
  const Format& input = graph[node.inputs.front()].format;

  /// A `Ring` with the input's channels.
  [[nodiscard]] double rows(double count, double pixels, double number_bytes) const {
    return ring_bytes(count, pixels * input.channels, number_bytes);
  }
  [[nodiscard]] double sample() const { return sample_bytes(input.type); }
};

}  // namespace pixfuse::cpu
