#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace pixfuse {

/// Owns a block of host or device memory, and knows how to release it.
using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// Uninitialised host memory, aligned for any vector. Throws an `Error` if there is not enough.
Memory allocate_host(std::int64_t bytes);

}  // namespace pixfuse
