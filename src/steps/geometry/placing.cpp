#include "steps/geometry/placing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pixfuse::steps {

void append_remap(Graph& graph, const Remap& remap) {
  const auto keeps = [](const AxisMap& map, std::int64_t size) {
    return map.size == size && map.step == 1 && map.start == 0;
  };
  const Format& format = graph.output();
  if (keeps(remap.x, format.width) && keeps(remap.y, format.height)) return graph.rely_on_size();
  graph.append(remap);
}

void append_warp(Graph& graph, const scalar::Warping& warping, const std::vector<Number>& numbers,
                 const Border& border) {
  const auto [width, height] = warping.result;
  Warp warp{{{}, warping.kind == scalar::Warping::Kind::perspective, warping.nearest},
            width,
            height,
            border};
  if (std::ranges::any_of(numbers, &Number::is_open)) {
    warp.open = {warping, numbers};
    graph.require({numbers, [warping](const double* values) {
                     scalar::Projection unused{};
                     return warping.project(values, unused);
                   }});
  } else {
    std::array<double, scalar::Warping::kMostNumbers> values{};
    std::ranges::transform(numbers, values.begin(), &Number::constant);
    warping.project(values.data(), warp.projection);
    if (keeps_axes(warp.projection)) {
      const auto whole = [&](int i) { return std::llround(warp.projection.matrix[i]); };
      return append_remap(graph,
                          {{width, whole(0), whole(2)}, {height, whole(4), whole(5)}, border});
    }
  }
  warp.weigh_alpha = graph.output().alpha && !warp.projection.nearest;
  graph.append(std::move(warp));
}

}  // namespace pixfuse::steps
