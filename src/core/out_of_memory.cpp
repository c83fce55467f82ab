#include "core/out_of_memory.hpp"

namespace pixfuse {
namespace {

// Made while there is memory. A copy shares its text, and the run-time library has room set aside
// for exceptions. It is never destroyed, since other threads may outlive `main`.
const Error* const kOutOfMemory = new Error(Category::limit, "out of memory");

}  // namespace

void fail_out_of_memory() {
  // Another file's static objects may be made before this one's.
  throw kOutOfMemory != nullptr ? *kOutOfMemory : Error(Category::limit, "out of memory");
}

}  // namespace pixfuse
