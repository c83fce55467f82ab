#pragma once

#include <vector>

#include "support/harness.hpp"

namespace pixfuse::test {

/// The executors that are held to the reference.
inline std::vector<Backend> fast_backends() {
  std::vector<Backend> backends = cpu_backends();
  backends.push_back(cuda_backend());
  return backends;
}

inline std::vector<Backend> all_backends() {
  std::vector<Backend> backends = fast_backends();
  backends.push_back(reference_backend());
  return backends;
}

}  // namespace pixfuse::test
