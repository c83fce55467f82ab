// Which `$name`s a plan can leave open, and the numbers that a step gets for them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "primitives/graph.hpp"
#include "steps/chain.hpp"

namespace pixfuse::steps {

/// Those of the chain's variables whose every use is open at that level, or a lower one.
std::set<std::string> names_to_open(const Chain& chain, Open level);

/// The numbers of a parameter, whether they are open or not. The graph gets a condition that each
/// open one is within the parameter's range.
std::vector<Number> numbers_of(const Step& step, std::string_view name, Graph& graph);

/// For a step whose other values, or whose image, let no number stay open. The engine then lowers
/// the chain again with the values.
[[noreturn]] void refuse_open(const Step& step);

}  // namespace pixfuse::steps
