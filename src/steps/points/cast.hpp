#pragma once

#include "primitives/graph.hpp"
#include "steps/channel_layout.hpp"

namespace pixfuse::steps {

/// The same numbers in another type, alpha too, for a step's own use between its primitives.
inline NodeId add_cast(Graph& graph, NodeId image, Type type) {
  constexpr scalar::Scale kUnchanged{{1, 1, 1, 1}, {-0.0F, -0.0F, -0.0F, -0.0F}, {1, 1, 1, 1}};
  const Format format = graph[image].format;
  if (format.type == type) return image;
  return graph.add(Formula{kUnchanged}, {image}, with_type(format, type));
}

}  // namespace pixfuse::steps
