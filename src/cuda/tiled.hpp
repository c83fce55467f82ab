// A pass as one kernel: sources, stages that hand tiles on through shared memory, and sinks.
#pragma once

#include <optional>
#include <string>

#include "cuda/launch.hpp"
#include "cuda/layout.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::cuda {

class TiledPass {
 public:
  /// Nothing for a group that fits no tiles.
  static std::optional<TiledPass> design(const Graph& graph, const std::vector<bool>& masks,
                                         const plan::Group& group, const Tuning& tuning);

  /// Whether neighbouring blocks repeat so much of each other's work that two passes cost less.
  [[nodiscard]] bool is_wasteful() const;
  [[nodiscard]] Explanation::Pass describe(const plan::Group& group) const;
  [[nodiscard]] Launch launch(Buffers& buffers, bool clears_empty_boxes) const;

 private:
  TiledPass(const Graph& graph, const Format& result, Assembly links, Layout layout,
            int bytes_ahead);

  std::vector<Domain> write_blocks(KernelWriter& kernel, const Extent& extent) const;
  void write_patch(KernelWriter& kernel, const Link& link) const;

  const Graph* graph_;
  Format result_;
  Assembly links_;
  Layout layout_;
  int bytes_ahead_;
};

}  // namespace pixfuse::cuda
