// Recognises structure in a kernel, so that back ends can use their cheapest stage.
#pragma once

#include "primitives/window.hpp"

namespace pixfuse::plan {

/// A window with the same results: separable if its weights allow, and with the smallest whole
/// numbers that serve.
Linear simplify(Linear linear);

}  // namespace pixfuse::plan
