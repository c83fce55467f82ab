// Seeded formulas for `expr`.
#pragma once

#include <string>
#include <vector>

#include "support/harness.hpp"

namespace pixfuse::test {

/// A whole step that suits the image. `operands` are `$name`s of images of its size.
std::string random_expr(Random& random, const Format& image,
                        const std::vector<std::string>& operands);

}  // namespace pixfuse::test
