#pragma once

#include "primitives/graph.hpp"
#include "primitives/idioms.hpp"
#include "steps/values.hpp"

namespace pixfuse::steps {

/// A parameter that names any type that a step can give.
ValueType result_type();
/// For such a parameter's value.
Type type_named(std::string_view name);

/// Maps the full range of one type to that of another, in every channel.
Rescaling full_range_scale(Type from, Type to);

/// The image in another type, full range to full range.
NodeId add_conversion(Graph& graph, NodeId image, Type type);

}  // namespace pixfuse::steps
