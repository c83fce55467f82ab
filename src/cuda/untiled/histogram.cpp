// See kernels/histogram.hpp.
#include <algorithm>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/stage.hpp"
#include "cuda/untiled.hpp"

namespace pixfuse::cuda {
namespace {

std::string write_sorting(KernelWriter& kernel, const Node& node) {
  if (node.format.type == Type::u16) return "ByValue()";
  const Reduce& reduce = *node.as<Reduce>();
  const int extremes = reduce.range ? -1 : kernel.slot_of(node.inputs.back());
  return kernel.argument(instance("ByRange", reduce.bins, extremes),
                         reduce.range ? binning_of(reduce, nullptr, 0) : scalar::Binning{});
}

}  // namespace

Launch histogram_launch(const Graph& graph, NodeId id, Buffers& buffers) {
  constexpr int kCountBytes = sizeof(device::u32);
  constexpr int kPixelsPerBin = 32;
  constexpr int kFewestPixels = 32 << 10;
  const Node& node = graph[id];
  const Reduce& reduce = *node.as<Reduce>();
  const Format& format = node.format;
  const int bins = totals_per_cell(reduce, format) / format.channels;
  const int parts = ceil_div(bins * kCountBytes, SharedLimits().most);
  expect(bins % parts == 0, "parts of one size");
  const auto columns =
      static_cast<int>(std::min<std::int64_t>(format.width, device::kHistogramColumns));
  const int rows = std::max(kPixelsPerBin * bins / parts, kFewestPixels) / columns;

  KernelWriter kernel(buffers);
  kernel.include("histogram.hpp");
  const int image = kernel.slot_of(node.inputs.front());
  const std::string stage =
      kernel.argument(instance("Histogram", image, kernel.slot_of(id), pixel_type(format),
                               literal(reduce.skips_hidden), bins, parts),
                      device::HistogramData{rows});
  kernel.run(stage, "Block::of(a.frames, 1, 1)", write_sorting(kernel, node));
  const int channels = format.channels - (reduce.skips_hidden ? 1 : 0);
  const Extent extent{format.width, format.height,
                      ceil_div(format.width, columns) * channels * parts,
                      ceil_div(format.height, rows)};
  return std::move(kernel).finish(extent, bins / parts * kCountBytes);
}

}  // namespace pixfuse::cuda
