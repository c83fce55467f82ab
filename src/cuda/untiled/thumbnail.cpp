// See kernels/thumbnail.hpp.
#include <algorithm>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/stage.hpp"
#include "cuda/untiled.hpp"

namespace pixfuse::cuda {
namespace {

device::FootprintsData write_footprints(KernelWriter& kernel, const AxisFilter& filter, Type type) {
  const auto most = static_cast<int>(most_taps(filter));
  std::vector<device::Span> spans;
  std::vector<int> weights(filter.size * most);
  Footprints footprints(filter, type);
  for (std::int64_t i = 0; i < filter.size; ++i) {
    const Footprint& taps = footprints[i];
    expect(std::ssize(taps.weights) <= most, "no more taps than the most");
    spans.push_back(
        {static_cast<device::u32>(taps.first), static_cast<device::u32>(taps.weights.size())});
    std::ranges::copy(taps.weights, weights.begin() + i * most);
  }
  return {kernel.table(spans), kernel.table(weights), most, filter.size == filter.source ? 1 : 0};
}

}  // namespace

std::vector<Launch> thumbnail_launches(const Graph& graph, NodeId id, Buffers& buffers) {
  const Node& node = graph[id];
  const Resample& resample = *node.as<Resample>();
  const Format& result = node.format;
  const std::int64_t rows = resample.y.source;
  const BufferId between = buffers.temporary(result.row_bytes(), rows);
  const auto launch = [&](const char* name, const AxisFilter& filter, BufferId from, BufferId to,
                          int block_rows, const Extent& extent, int shared_bytes) {
    KernelWriter kernel(buffers);
    kernel.include("thumbnail.hpp");
    const int from_slot = kernel.slot(from);
    const std::string type = instance(name, from_slot, kernel.slot(to), pixel_type(result),
                                      literal(resample.weigh_alpha));
    kernel.run(kernel.argument(type, write_footprints(kernel, filter, result.type)),
               concat("Block::of(a.frames, kThreads, ", block_rows, ')'));
    return std::move(kernel).finish(extent, shared_bytes);
  };
  return {launch("ShrinkRows", resample.x, buffers.of(node.inputs[0]), between, device::kLanes,
                 {result.width, rows, ceil_div(result.width, device::kWarps),
                  ceil_div(rows, device::kLanes)},
                 device::kThreads * device::kPieceRowBytes),
          launch("ResampleColumns", resample.y, between, buffers.to_store(id), 1,
                 {result.width, result.height,
                  ceil_div(result.width * result.channels, device::kThreads), result.height},
                 0)};
}

}  // namespace pixfuse::cuda
