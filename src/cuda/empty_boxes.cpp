#include "cuda/empty_boxes.hpp"

#include <utility>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

void write_for(KernelWriter& kernel, const Graph& graph, std::span<const Result> results,
               const std::string& block) {
  std::string clearing;
  for (const Result& result : results) {
    const Format format = graph.storage_of(result);
    const std::string size =
        kernel.argument("Sides", scalar::Sides{format.row_bytes(), format.rows()});
    clearing +=
        concat("clear_frame(", block, ", ", kernel.slot(kernel.buffers().to_store(result.node)),
               ", ", size, ".width, ", size, ".height), ");
  }
  kernel.statement(concat("if (is_empty_box(", block, ", ", kernel.sources(), "))\n    return ",
                          clearing, "void()"));
}

}  // namespace

void write_clearing(KernelWriter& kernel, const Graph& graph, const std::string& block) {
  write_for(kernel, graph, graph.results(), block);
}

Launch clearing_launch(const Graph& graph, const Result& result, Buffers& buffers) {
  constexpr std::int64_t kRowsOfBlock = 256;
  KernelWriter kernel(buffers);
  write_for(kernel, graph, {&result, 1}, "Block::of(a.frames, 0, 0)");
  const std::int64_t rows = graph.storage_of(result).rows();
  Launch launch = std::move(kernel).finish({1, rows, ceil_div(rows, kRowsOfBlock), 1}, 0);
  launch.is_only_for_boxes = true;
  return launch;
}

}  // namespace pixfuse::cuda
