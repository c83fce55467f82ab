#include "engine/transform.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/overloaded.hpp"

namespace pixfuse {
namespace {

/// `result = scale * source + offset`
struct Axis {
  double scale;
  double offset;
};

/// The outer edges of the first and last pixel stay where they are.
Axis stretched(std::int64_t from, std::int64_t to) {
  const double scale = static_cast<double>(to) / static_cast<double>(from);
  return {scale, (scale - 1) / 2};
}

Axis axis_of(const AxisMap& map) {
  if (map.divisor != 1) return stretched(map.step, map.divisor);
  const auto step = static_cast<double>(map.step);
  return {1 / step, static_cast<double>(-map.start) / step};
}

Matrix from_axes(Axis x, Axis y) { return {x.scale, 0, x.offset, 0, y.scale, y.offset, 0, 0, 1}; }

Matrix motion_of(const Primitive& primitive) {
  return std::visit(
      Overloaded{
          [](const Remap& remap) { return from_axes(axis_of(remap.x), axis_of(remap.y)); },
          [](const Resample& resample) {
            return from_axes(stretched(resample.x.source, resample.x.size),
                             stretched(resample.y.source, resample.y.size));
          },
          [](const Warp& warp) {
            Matrix to_source;
            std::ranges::copy(warp.projection.matrix, to_source.begin());
            const auto undone = inverse(to_source);
            if (!undone)
              fail(Category::pipeline,
                   "a warp's matrix is too near to having no inverse to give a transform");
            return *undone;
          },
          [](const auto&) { return kIdentity; },
      },
      primitive);
}

}  // namespace

Matrix source_to_result(const Graph& graph) {
  // A node's first input is the image that it works on; any other is only an operand.
  Matrix matrix = kIdentity;
  for (NodeId id = graph.result(); !graph[id].inputs.empty(); id = graph[id].inputs.front()) {
    matrix = product(matrix, motion_of(graph[id].primitive));
  }
  return matrix;
}

}  // namespace pixfuse
