#include "steps/geometry/framing.hpp"

#include "steps/geometry/placing.hpp"

namespace pixfuse::steps {
namespace {

Remap picking(scalar::Sides source, scalar::Sides size, bool centred) {
  const auto axis = [&](std::int64_t from, std::int64_t to) {
    return AxisMap{.size = to, .step = 2 * from, .start = centred ? from : 0, .divisor = 2 * to};
  };
  return {
      axis(source.width, size.width), axis(source.height, size.height), {BorderRule::replicate}};
}

/// Back ends share work out by results. Where each result has a vast area behind it, the two axes
/// are a primitive each, so that the first has many results. They round in between either way.
bool has_vast_footprints(const Resample& resample) {
  constexpr std::int64_t kLargestArea = 1 << 16;
  const std::int64_t across = resample.x.source / resample.x.size;
  const std::int64_t down = resample.y.source / resample.y.size;
  return resample.x.shape != AxisFilter::Shape::opencv_linear && across > 1 && down > 1 &&
         across * down > kLargestArea;
}

void append_resizing(Graph& graph, const Framing::Resizing& resizing) {
  using Shape = AxisFilter::Shape;
  const auto& [rule, shape, antialias, weigh_alpha, order, scale] = resizing;
  const scalar::Sides from{graph.output().width, graph.output().height};
  const scalar::Sides to = rule(from);
  if (to.width == from.width && to.height == from.height) return;
  if (shape == Shape::nearest || shape == Shape::floor)
    return graph.append(picking(from, to, shape == Shape::nearest));

  Resample both{{from.width, to.width, shape, antialias},
                {from.height, to.height, shape, antialias},
                weigh_alpha};
  const bool height_first = to.width != from.width && is_height_first(order, from, to);
  if (height_first || has_vast_footprints(both)) {
    Resample first = both;
    AxisFilter& kept = height_first ? first.x : first.y;
    kept.size = kept.source;
    graph.append(first);
    AxisFilter& done = height_first ? both.y : both.x;
    done.source = done.size;
  }
  graph.append(both);
}

}  // namespace

scalar::Fitting::Rules part_of(scalar::AxisRule::Kind kind, scalar::Sides lengths) {
  return {{kind, static_cast<int>(lengths.width)}, {kind, static_cast<int>(lengths.height)}};
}

void append_framing(Graph& graph, const Framing& framing) {
  if (framing.resizing) append_resizing(graph, *framing.resizing);
  const scalar::AxisPart x = framing.part.x(graph.output().width);
  const scalar::AxisPart y = framing.part.y(graph.output().height);
  append_remap(graph, {{x.length, x.step, x.start}, {y.length, y.step, y.start}, framing.border});
}

void lower_framing(const Step& step, Graph& graph) {
  append_framing(graph, step.descriptor().framing(step, graph.output()));
}

}  // namespace pixfuse::steps
