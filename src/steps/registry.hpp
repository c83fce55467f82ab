// The list of all steps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "steps/step.hpp"

namespace pixfuse::steps {

/// In the order in which help shows them.
const std::vector<Descriptor>& descriptors();

/// Ignores letter case. Null if there is no such step.
const Descriptor* find_descriptor(std::string_view name);

/// The message for a name that `find_descriptor` does not know.
std::string unknown_step(std::string_view name);

// Each is defined in a file of its own, or of its family, in a folder below this one.
#define PIXFUSE_STEP(name) Descriptor name##_step();
#define PIXFUSE_TYPED_STEP PIXFUSE_STEP
#include "pixfuse/step_list.inc"

}  // namespace pixfuse::steps
