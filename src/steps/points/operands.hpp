// The second input of a step: numbers, an image, or other steps applied to the first.
#pragma once

#include <string_view>

#include "primitives/idioms.hpp"
#include "steps/step.hpp"

namespace pixfuse::steps {

/// Whether an operand of one channel may stay so, to serve all those of the image.
enum class LoneChannel { serves_all, repeated };

/// Empty if the operand has the image's size, and a type that steps take.
std::string remedy_for_operand(const Format& operand, const Format& image);

/// With its meaning. It is one that a step has named, or else the caller's.
Format format_of(const Graph& graph, const NamedImage& image);

/// Refuses an operand whose missing samples would count as values.
void check_none_missing(const Step& step, std::string_view name, const Meaning& operand);

/// That image, interleaved.
NodeId add_named_image(Graph& graph, const NamedImage& image);

/// A parameter that is `$name` or `(steps)`, with its channels arranged like those of the graph's
/// image so far. Refuses one of another size, or with other colours.
NodeId add_operand(const Step& step, std::string_view name, Graph& graph, LoneChannel lone);

/// Of two images that are in the graph. The result is like the first.
NodeId add_combination(Graph& graph, const Combination& combination, NodeId first, NodeId second,
                       std::optional<Type> result = {});

/// Combines `first`, which is like the graph's image so far, with a parameter of any kind.
NodeId add_combination(const Step& step, std::string_view name, Graph& graph, NodeId first,
                       Combination::Operation operation, const Number& scale, Type result);

}  // namespace pixfuse::steps
