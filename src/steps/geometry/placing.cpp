#include "steps/geometry/placing.hpp"

#include <algorithm>
#include <cmath>

namespace pixfuse::steps {
namespace {

bool is_whole(double entry) { return entry == std::trunc(entry) && std::abs(entry) <= 1e9; }

}  // namespace

void append_remap(Graph& graph, const Remap& remap) {
  const auto keeps = [](const AxisMap& map, std::int64_t size) {
    return map.size == size && map.step == 1 && map.start == 0;
  };
  const Format& format = graph.output();
  if (!keeps(remap.x, format.width) || !keeps(remap.y, format.height)) graph.append(remap);
}

void append_warp(Graph& graph, const Matrix& to_source, const Size& size, const Border& border,
                 bool nearest) {
  const bool affine = to_source[6] == 0 && to_source[7] == 0 && to_source[8] == 1;
  const bool on_whole_pixels = affine && std::ranges::all_of(to_source, is_whole);
  const auto& [xx, xy, dx, yx, yy, dy, wx, wy, w] = to_source;
  if (on_whole_pixels && xy == 0 && yx == 0 && std::abs(xx) == 1 && std::abs(yy) == 1) {
    return append_remap(graph, {{size.width, std::llround(xx), std::llround(dx)},
                                {size.height, std::llround(yy), std::llround(dy)},
                                border});
  }
  scalar::Projection projection{{}, !affine, nearest || on_whole_pixels};
  std::ranges::copy(to_source, projection.matrix);
  graph.append(Warp{projection, size.width, size.height, border,
                    graph.output().alpha && !projection.nearest});
}

}  // namespace pixfuse::steps
