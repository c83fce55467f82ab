#include "io/colour/cms_context.hpp"

#include <lcms2_plugin.h>

#include <cstring>

#include "core/numbers.hpp"
#include "core/out_of_memory.hpp"

namespace pixfuse::io {

// Nothing is reused, and a profile's tables are copied many times. Untouched pages cost nothing.
CmsContext::CmsContext(std::int64_t profile_bytes)
    : size_((8 << 20) + 32 * profile_bytes), arena_(allocate_host(size_)) {
  cmsPluginMemHandler plugin{};
  plugin.base = {cmsPluginMagicNumber, 2060, cmsPluginMemHandlerSig, nullptr};
  plugin.MallocPtr = allocate;
  plugin.FreePtr = [](cmsContext, void*) {};
  plugin.ReallocPtr = reallocate;
  context_ = cmsCreateContext(&plugin, this);
  if (context_ == nullptr) fail_out_of_memory();
}

void* CmsContext::allocate(cmsContext context, cmsUInt32Number bytes) {
  // A damaged profile can ask for any table. That fails in time to leave room for small requests.
  const std::int64_t spare = bytes > (4 << 10) ? 1 << 20 : 0;
  CmsContext& self = *static_cast<CmsContext*>(cmsGetContextUserData(context));
  if (bytes == 0 || self.used_ + bytes + spare > self.size_) return nullptr;
  std::byte* block = self.arena_.get() + self.used_;
  self.used_ += round_up(std::int64_t{bytes}, alignof(std::max_align_t));
  return block;
}

void* CmsContext::reallocate(cmsContext context, void* old, cmsUInt32Number bytes) {
  void* block = allocate(context, bytes);
  // The old block's size is unknown, but it lies earlier in the arena, so this much can be read.
  if (block != nullptr && old != nullptr) std::memmove(block, old, bytes);
  return block;
}

}  // namespace pixfuse::io
