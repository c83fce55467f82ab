// Sorts the chunks of the first tile into runs, fills and words to gather.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cuda/launch.hpp"

namespace pixfuse::cuda {

/// For each byte of a chunk, its place in a stored row after the leading points, or a code.
using ChunkPlaces = std::array<int, device::kChunkBytes>;

/// What can be a run.
struct RunRules {
  int ratio = 1;               ///< Stored bytes for each byte after the leading points.
  std::int64_t row_bytes = 0;  ///< As stored.
  int margin = 0;              ///< The stored bytes that a run must leave at both ends of a row.
  bool shuffles = false;
};

/// The tables of a `device::Columns`.
class ColumnTables {
 public:
  explicit ColumnTables(const RunRules& rules) : rules_(rules) {}

  void start_block();
  void add(int x, const ChunkPlaces& places);

  [[nodiscard]] bool runs_aligned() const;
  [[nodiscard]] device::Columns write(KernelWriter& kernel) const;

 private:
  [[nodiscard]] std::optional<int> run_start(const ChunkPlaces& places) const;
  void gather(int x, const ChunkPlaces& places);

  RunRules rules_;
  std::vector<int> chunks_;
  std::vector<device::Chunk> orders_;
  std::vector<device::Span> gathers_;
  std::vector<int> xs_;
  std::vector<device::Places> from_;
};

}  // namespace pixfuse::cuda
