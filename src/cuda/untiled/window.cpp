#include "cuda/untiled/window.hpp"

#include "core/numbers.hpp"
#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {

UntiledWindow::UntiledWindow(const Graph& graph, NodeId id, Buffers& buffers)
    : node(graph[id]),
      format(graph[node.inputs[0]].format),
      reach(node.traits.reach),
      border(node.traits.padding.value()),
      buffers(buffers),
      slots{buffers.of(node.inputs[0]), buffers.to_store(id)} {}

Extent UntiledWindow::per_sample(std::int64_t blocks_down) const {
  return {format.width, format.height, ceil_div(samples(), device::kThreads), blocks_down};
}

std::string UntiledWindow::write(KernelWriter& kernel, const std::string& type, const Reach& part,
                                 const std::vector<device::u8>& taps, std::int64_t fill_row) const {
  for (const BufferId buffer : slots) kernel.slot(buffer);
  const auto indices = [&](int before, std::int64_t size, int after, std::int64_t for_fill) {
    std::vector<int> all;
    for (std::int64_t i = -before; i < size + after; ++i)
      all.push_back(static_cast<int>(resolve(border.rule, i, size).value_or(for_fill)));
    all.insert(all.end(), std::size_t{2} * device::kLongestRun, int{all.back()});
    return kernel.table(all);
  };
  const auto area = std::int64_t{part.width()} * part.height();
  return kernel.argument(
      type,
      device::SweepData{indices(part.left, format.width, part.right, -1),
                        indices(part.top, format.height, part.bottom, fill_row), kernel.table(taps),
                        kernel.table(bytes_of(border.fill, format)), part.width(), part.height(),
                        format.channels, static_cast<int>(area / 2)});
}

}  // namespace pixfuse::cuda
