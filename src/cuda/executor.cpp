#include "core/fail.hpp"
#include "cuda/cuda.hpp"

namespace pixfuse::cuda {

std::unique_ptr<Executor> prepare(const Graph& /*graph*/, Gpu& /*gpu*/) {
  fail(Category::unsupported, "there are no GPU kernels");
}

Explanation explain(const Graph& /*graph*/) {
  fail(Category::unsupported, "there are no GPU kernels");
}

}  // namespace pixfuse::cuda
