// What the CPU needs of each primitive. They are defined beside its stage, and the library does not
// link while one is missing.
#pragma once

#include <vector>

#include "cpu/stages/estimates.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// The stages of a node's images. One that needs a stored input gets none.
using StageInputs = std::vector<StagePtr>;

// cost_of     sizes the strips, and informs the choice of a device
// memory_of   bounds what its stage allocates
// transpose   suits it to a transposed image; its `reach`, if it has one, is seen to
// make_stage  carries it out
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define PIXFUSE_DECLARE_ESTIMATES(Kind)                                       \
  Cost cost_of(const Kind& primitive, const Node& node, const Format& input); \
  PassMemory memory_of(const Kind& primitive, const Extent& extent);          \
  void transpose(Kind& primitive);
#define PIXFUSE_DECLARE(Kind)     \
  PIXFUSE_DECLARE_ESTIMATES(Kind) \
  StagePtr make_stage(const Kind& primitive, StageInputs inputs, const Operation& operation);
// NOLINTEND(bugprone-macro-parentheses)

PIXFUSE_FOR_EACH_PRIMITIVE(PIXFUSE_DECLARE)
PIXFUSE_DECLARE_ESTIMATES(Reduce)  // its stage is a sink

#undef PIXFUSE_DECLARE
#undef PIXFUSE_DECLARE_ESTIMATES

/// What `wrap_stage` holds, before the window of that extent.
double wrap_stage_bytes(const Extent& window);

}  // namespace pixfuse::cpu
