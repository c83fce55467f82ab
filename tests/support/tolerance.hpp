// How far a back end's measurements may be from the reference's.
#pragma once

#include <string>
#include <vector>

#include "pixfuse/view.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::test {

/// Empty if the values agree; otherwise says where they first differ. Those of integer images must
/// be equal. Those of `f32` may differ by 1e-9 of the size of their terms, which is taken from the
/// `measured` image.
std::string value_difference(const Graph& graph, const ConstView& measured,
                             const std::vector<double>& actual,
                             const std::vector<double>& expected);

}  // namespace pixfuse::test
