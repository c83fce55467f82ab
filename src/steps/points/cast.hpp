#pragma once

#include "primitives/graph.hpp"
#include "primitives/idioms.hpp"
#include "steps/channel_layout.hpp"

namespace pixfuse::steps {

/// The same numbers in another type, alpha too, for a step's own use between its primitives.
inline NodeId add_cast(Graph& graph, NodeId image, Type type) {
  const Format format = graph[image].format;
  if (format.type == type) return image;
  return graph.add(program_of(Rescaling{}, format.channels), {image}, with_type(format, type));
}

}  // namespace pixfuse::steps
