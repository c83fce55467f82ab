#include "steps/missing_samples.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "primitives/types.hpp"
#include "steps/channel_layout.hpp"
#include "steps/points/cast.hpp"
#include "steps/points/operands.hpp"

namespace pixfuse::steps {
namespace {

/// A mask of the samples that do not have that value.
NodeId add_unmarked(Graph& graph, NodeId image, float mark) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (std::isnan(mark)) return graph.add(Compare{-kInfinity}, {image});
  const NodeId below = graph.add(Compare{mark, /*invert=*/true}, {image});  // NaN too
  if (mark == kInfinity) return below;
  const NodeId above = graph.add(Compare{std::nextafter(mark, kInfinity)}, {image});
  return add_combination(graph, {Combination::Operation::add}, below, above);
}

}  // namespace

NodeId add_hiding_alpha(Graph& graph, NodeId image, float mark) {
  Format format = graph[image].format;
  const NodeId alpha = add_cast(graph, add_unmarked(graph, image, mark), format.type);
  format.channels = 2;
  format.alpha = true;
  return graph.add(Pick{{0, Pick::kSecond}}, {image, alpha}, format);
}

Pixel empty_pixel(const Format& format) {
  Pixel pixel{};
  if (const auto mark = format.meaning.no_data; mark && holds_sample(format.type, *mark))
    std::fill_n(pixel.begin(), colour_count(format), *mark);
  return pixel;
}

}  // namespace pixfuse::steps
