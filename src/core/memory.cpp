#include "core/memory.hpp"

#include <sys/mman.h>

#include <new>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "core/out_of_memory.hpp"

namespace pixfuse {
namespace {

/// An image is touched whole. With 4 KiB pages, that is a fault for each the first time, and a miss
/// in the address cache ever after.
void ask_for_huge_pages(std::byte* block, std::int64_t bytes) {
  constexpr std::int64_t kHugePage = 2 << 20;
  const auto address = reinterpret_cast<std::int64_t>(block);
  const std::int64_t first = round_up(address, kHugePage);
  const std::int64_t last = round_down(address + bytes, kHugePage);
  if (first < last) madvise(block + (first - address), last - first, MADV_HUGEPAGE);
}

}  // namespace

Memory allocate_host(std::int64_t bytes) {
  static constexpr std::align_val_t kAlignment{64};
  void* block = ::operator new(static_cast<std::size_t>(bytes), kAlignment, std::nothrow);
  if (block == nullptr)
    within_memory([&] {
      throw Error(Category::limit, concat("out of memory: cannot allocate ", bytes, " bytes"),
                  Error::Code::out_of_memory);
    });
  ask_for_huge_pages(static_cast<std::byte*>(block), bytes);
  return {static_cast<std::byte*>(block),
          [](std::byte* data) { ::operator delete(data, kAlignment); }};
}

}  // namespace pixfuse
