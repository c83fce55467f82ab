// Random pipeline text for one step that suits an image.
#pragma once

#include <string>

#include "support/canvas.hpp"

namespace pixfuse::test {

/// Any step that others may follow. The operands that `lowered` provides are like `input`.
std::string random_step(Random& random, const Format& format, const Format& input);

/// A measurement, or a way to store the result.
std::string random_last_step(Random& random, const Format& format);

}  // namespace pixfuse::test
