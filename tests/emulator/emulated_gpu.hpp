// A GPU for machines that have none. It compiles the real kernel source with the host's compiler,
// under AddressSanitizer, and runs it on host memory.
#pragma once

#include "support/backend.hpp"

namespace pixfuse::test {

Backend emulated_backend(bool backwards);

}  // namespace pixfuse::test
