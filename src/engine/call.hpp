// What a caller asks for, before it has been made fit for a back end.
#pragma once

#include <span>
#include <vector>

#include "core/executor.hpp"
#include "pixfuse/view.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {

/// The memory may be anywhere, and aligned in any way.
struct Call {
  ConstView input;
  std::vector<View> outputs =
      {};  ///< As in `CheckedCall`. Only values may lie apart from the input.
  std::vector<ConstView> operands = {};
  const GpuAllocator* allocator = nullptr;  ///< The caller's, for use on the caller's stream.
  const cuda::device::SourcesData* sources = nullptr;  ///< As in `CheckedCall`.
  std::int64_t first_source = 0;
  NumberTable numbers = {};

  /// The same call for some of the frames.
  [[nodiscard]] Call part(std::int64_t first, std::int64_t count) const;
  /// Whether any of its images lie on a GPU, so that no other device could serve it.
  [[nodiscard]] bool has_device_memory() const;
  /// What one frame takes in memory, over all the images and values.
  [[nodiscard]] std::int64_t bytes_per_frame() const;
};

/// Some frames of a view, or of an operand, whose only frame may serve them all.
template <class AnyView>
AnyView some_frames(const AnyView& view, std::int64_t first, std::int64_t count) {
  if (view.frames() == 1) return view;
  return {
      view.row(0, first), view.format(), {view.pitch(), count, view.frame_pitch(), view.device()}};
}

/// Throws unless each operand has one frame, or `frames`.
void check_operand_frames(const Graph& graph, std::span<const ConstView> operands,
                          std::int64_t frames);

/// Throws unless the call is one that the graph can serve on this device.
void check_call(const Graph& graph, const Call& call, Device device, Stream stream);

}  // namespace pixfuse
