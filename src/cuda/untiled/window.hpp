// What the launches of any window that fits no tile start from.
#pragma once

#include <string>
#include <vector>

#include "cuda/launch.hpp"

namespace pixfuse::cuda {

template <class Number>
std::vector<device::u8> as_bytes(const std::vector<Number>& numbers) {
  const auto* first = reinterpret_cast<const device::u8*>(numbers.data());
  return {first, first + numbers.size() * sizeof(Number)};
}

struct UntiledWindow {
  /// With `block.left` in samples, and `block.top` the row of the grid.
  static constexpr const char* kBlock = "Block::of(a.frames, kThreads, 1)";

  UntiledWindow(const Graph& graph, NodeId id, Buffers& buffers);

  [[nodiscard]] std::int64_t samples() const { return format.width * format.channels; }
  /// With a thread for each sample of a row.
  [[nodiscard]] Extent per_sample(std::int64_t blocks_down) const;

  /// Takes the slots in the order of `device::Slots`, and returns the expression for a stage that
  /// derives from `Sweep`. It covers `part` of the window, and `fill_row` stands for the fill's
  /// rows.
  std::string write(KernelWriter& kernel, const std::string& type, const Reach& part,
                    const std::vector<device::u8>& taps = {}, std::int64_t fill_row = -1) const;

  const Node& node;
  Format format;  ///< Of its input.
  Reach reach;
  Border border;
  Buffers& buffers;
  std::vector<BufferId> slots;
};

Launch median_launch(UntiledWindow window);

/// Whether an `erode` or `dilate` goes chord by chord. Every disk does.
bool goes_by_chords(const Rank& rank);
std::vector<Launch> chord_launches(UntiledWindow window);

}  // namespace pixfuse::cuda
