// See kernels/summary.hpp.
#include <utility>

#include "core/numbers.hpp"
#include "cuda/untiled.hpp"
#include "primitives/scalar/otsu.hpp"

namespace pixfuse::cuda {

Launch summary_launch(const Graph& graph, NodeId id, Buffers& buffers) {
  const Summary& summary = *graph[id].as<Summary>();
  KernelWriter kernel(buffers);
  kernel.include("summary.hpp");
  const std::string block = "Block::of(a.frames, 1, 1)";
  const int first = kernel.slot_of(graph[id].inputs.front());
  const int second = kernel.slot_of(graph[id].inputs.back());
  const int values = kernel.slot_of(id);
  if (summary.finds_levels()) {
    const int extremes = summary.kind == Summary::Kind::real_otsu ? second : -1;
    kernel.run(
        instance("Otsu", first, extremes, values, summary.totals_per_cell / summary.value_count) +
            "()",
        block);
    return std::move(kernel).finish({1, 1, summary.value_count, 1},
                                    (2 * device::kThreads + device::kWarps) * sizeof(scalar::Mass) +
                                        device::kThreads * sizeof(scalar::Split));
  }
  kernel.run(kernel.argument(instance("Summarise", first, second, values), summary), block);
  return std::move(kernel).finish({1, 1, ceil_div(summary.value_count, device::kThreads), 1}, 0);
}

}  // namespace pixfuse::cuda
