#include "core/memory.hpp"

#include <new>

#include "core/fail.hpp"

namespace pixfuse {

Memory allocate_host(std::int64_t bytes) {
  static constexpr std::align_val_t kAlignment{64};
  void* block = ::operator new(static_cast<std::size_t>(bytes), kAlignment, std::nothrow);
  if (block == nullptr) fail(Category::limit, "out of memory: cannot allocate ", bytes, " bytes");
  return {static_cast<std::byte*>(block),
          [](std::byte* data) { ::operator delete(data, kAlignment); }};
}

}  // namespace pixfuse
