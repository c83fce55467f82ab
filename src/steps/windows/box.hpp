#pragma once

#include "primitives/graph.hpp"
#include "steps/values.hpp"

namespace pixfuse::steps {

/// The mean of a window.
Primitive box_filter(const Size& size, const Border& border, Type type, bool weigh_alpha);

}  // namespace pixfuse::steps
