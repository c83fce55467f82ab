#include "faults/failing_allocator.hpp"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>

namespace {

std::atomic<bool> armed = false;
std::atomic<bool> lasting = false;
std::atomic<std::int64_t> until_failure = 0;
std::atomic<std::int64_t> live = 0;
std::atomic<std::int64_t> live_bytes = 0;
std::atomic<std::int64_t> peak_bytes = 0;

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

std::int64_t size_of(void* block) { return static_cast<std::int64_t>(malloc_usable_size(block)); }

void add_bytes(std::int64_t bytes) {
  const std::int64_t now = live_bytes += bytes;
  for (std::int64_t peak = peak_bytes;
       peak < now && !peak_bytes.compare_exchange_weak(peak, now);) {
  }
}

void* counted(void* block) {
  add_bytes(size_of(block));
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
  const std::int64_t before = size_of(block);
  void* moved = __libc_realloc(block, size);
  if (moved != nullptr || size == 0) add_bytes(size_of(moved) - before);
  return moved;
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
  add_bytes(-size_of(block));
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

PeakMemory::PeakMemory() : before_(live_bytes) { peak_bytes = before_; }

std::int64_t PeakMemory::bytes() const { return peak_bytes - before_; }

}  // namespace pixfuse::test
