#include "core/out_of_memory.hpp"

namespace pixfuse {
namespace {

Error out_of_memory() { return {Category::limit, "out of memory", Error::Code::out_of_memory}; }

// Made while there is memory. A copy shares its text, and the run-time library has room set aside
// for exceptions. It is never destroyed, since other threads may outlive `main`.
const Error* const kOutOfMemory = new Error(out_of_memory());

}  // namespace

void fail_out_of_memory() {
  // Another file's static objects may be made before this one's.
  throw kOutOfMemory != nullptr ? *kOutOfMemory : out_of_memory();
}

}  // namespace pixfuse
