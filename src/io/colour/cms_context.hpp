#pragma once

#include <lcms2.h>

#include <cstdint>

#include "core/memory.hpp"

namespace pixfuse::io {

/// A context of Little CMS, whose memory is set aside at the start: the library does not check all
/// of its allocations, and so would crash when the system has run out. It must outlive its handles.
class CmsContext {
 public:
  /// For work on a profile of that size.
  explicit CmsContext(std::int64_t profile_bytes = 0);
  CmsContext(const CmsContext&) = delete;
  CmsContext& operator=(const CmsContext&) = delete;
  ~CmsContext() { cmsDeleteContext(context_); }

  [[nodiscard]] cmsContext get() const { return context_; }

 private:
  static void* allocate(cmsContext context, cmsUInt32Number bytes);
  static void* reallocate(cmsContext context, void* old, cmsUInt32Number bytes);

  std::int64_t size_;
  std::int64_t used_ = 0;
  Memory arena_;
  cmsContext context_ = nullptr;
};

}  // namespace pixfuse::io
