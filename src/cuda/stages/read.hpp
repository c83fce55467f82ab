#pragma once

#include <string>

#include "cuda/layout.hpp"

namespace pixfuse::cuda {

/// Builds the tables of kernels/read.hpp, and returns the expression for the read.
std::string write_read(KernelWriter& kernel, const plan::Pass& pass, const Chain& chain,
                       const Layout& layout);

}  // namespace pixfuse::cuda
