// Groups primitives into passes over memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/addressing.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::plan {

/// A point, window or reduction within a pass. None of them changes the image's size.
struct Operation {
  Primitive primitive;
  Format input;
  Format output;
  bool input_is_mask = false;  ///< Whether every input sample is known to be 0 or 255.
};

/// Reads one stored image, and then stores or reduces the result, with nothing in between.
///
/// The leading points apply to stored pixels only: the fills of `addressing` have been through
/// them already. A `wrap` border occurs on the first window alone, where `Addressing::padded` can
/// serve it. A reduction comes last.
struct Pass {
  Format input;
  Addressing addressing;
  std::vector<Operation> operations;
  Format output;

  /// The number of operations before the first that is not a point.
  [[nodiscard]] int leading_points() const;
  [[nodiscard]] bool reduces() const;
};

/// Each pass reads the result of the one before. There is at least one.
using Plan = std::vector<Pass>;

/// Whether a back end can, and should, run this as one pass. It is asked about each longer pass
/// before that is formed. A pass of a single operation is formed without asking.
using Fusible = std::function<bool(const Pass&)>;

Plan make_plan(const Graph& graph, const Fusible& fusible);

/// A line for each folded map and each operation, for `explain`.
std::vector<std::string> describe(const Pass& pass);

}  // namespace pixfuse::plan
