// Where each image, total and value of a run lies.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "primitives/graph.hpp"

namespace pixfuse::cuda {

struct Buffer {
  enum class Role { input, operand, output, scratch, zeroed };

  Role role = Role::scratch;
  int index = 0;  ///< Among the operands, or the outputs.
  // For the roles that are not the caller's views. All are for one frame.
  std::int64_t pitch = 0;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;      ///< In the frame's scratch memory, or its zeroed memory.
  bool is_of_operands = false;  ///< As the launch that writes it is.
};

/// An index into `Buffers::all()`.
using BufferId = int;

class Buffers {
 public:
  explicit Buffers(const Graph& graph);

  /// Where a node's result is read from.
  BufferId of(NodeId id);
  /// Where it is written. That differs only for a result that is a copy of the input.
  BufferId to_store(NodeId id);
  /// For use within one pass.
  BufferId temporary(std::int64_t row_bytes, std::int64_t rows, bool zeroed = false);

  [[nodiscard]] const std::vector<Buffer>& all() const { return buffers_; }

 private:
  BufferId add(const Buffer& buffer);
  BufferId make_for(NodeId id);

  const Graph& graph_;
  std::vector<Buffer> buffers_;
  std::map<NodeId, BufferId> known_;
};

/// Memory that is in use from one moment to another, both included.
struct Lease {
  std::int64_t bytes = 0;
  int first = 0;
  int last = 0;
};

/// An offset for each lease, such that none overlap while they are in use, and last the total.
std::vector<std::int64_t> place(const std::vector<Lease>& leases);

}  // namespace pixfuse::cuda
