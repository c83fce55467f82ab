#include "faults/failing_allocator.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>

namespace {

std::atomic<bool> armed = false;
std::atomic<bool> lasting = false;
std::atomic<std::int64_t> until_failure = 0;
std::atomic<std::int64_t> live = 0;

/// libtiff crashes or leaks by itself if one of its small tables cannot grow.
bool is_spared(std::size_t size, void* caller) {
  dl_find_object place{};
  return size < 4096 && _dl_find_object(caller, &place) == 0 &&
         std::strstr(place.dlfo_link_map->l_name, "/libtiff.") != nullptr;
}

bool fails(std::size_t size = 0, void* caller = nullptr) {
  if (!armed || is_spared(size, caller)) return false;
  const std::int64_t left = until_failure--;
  if (left > 0 || (left < 0 && !lasting)) return false;
  errno = ENOMEM;
  return true;
}

void* counted(void* block) {
  if (block != nullptr) ++live;
  return block;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): glibc's names
extern "C" {

void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);

void* malloc(std::size_t size) noexcept {
  return fails(size, __builtin_return_address(0)) ? nullptr : counted(__libc_malloc(size));
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  return fails(count * size, __builtin_return_address(0)) ? nullptr
                                                          : counted(__libc_calloc(count, size));
}

void* realloc(void* block, std::size_t size) noexcept {
  if (size != 0 && fails(size, __builtin_return_address(0))) return nullptr;
  if (block == nullptr) return counted(__libc_malloc(size));
  if (size == 0) --live;
  return __libc_realloc(block, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return fails() ? nullptr : counted(__libc_memalign(alignment, size));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return aligned_alloc(alignment, size);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}

void free(void* block) noexcept {
  if (block != nullptr) --live;
  __libc_free(block);
}
}
// NOLINTEND(readability-identifier-naming)

namespace pixfuse::test {

FailingAllocator::FailingAllocator(std::int64_t first, Then then) {
  until_failure = first;
  lasting = then == Then::keeps_failing;
  armed = true;
}

FailingAllocator::~FailingAllocator() { armed = false; }

bool FailingAllocator::has_struck() { return until_failure < 0; }

std::int64_t FailingAllocator::live_blocks() { return live; }

}  // namespace pixfuse::test
