#include "cuda/jit/compiler.hpp"

#include "core/fail.hpp"
#include "cuda/jit/disk_cache.hpp"
#include "cuda/jit/embedded.hpp"
#include "cuda/jit/nvrtc.hpp"

namespace pixfuse::cuda {

std::string compile_cached(const std::string& text, int capability) {
  const Target target = nvrtc_target(capability);

  // Everything that the result depends on.
  std::string key = concat(nvrtc_version(), '\0', text);
  for (const std::string& option : target.options) key += concat('\0', option);
  for (const EmbeddedFile& file : embedded_files()) key += concat('\0', file.name, '\0', file.text);

  const DiskCache cache = DiskCache::from_environment();
  if (auto image = cache.find(key)) return std::move(*image);
  std::string image = nvrtc_compile(text, target);
  cache.store(key, image);
  return image;
}

}  // namespace pixfuse::cuda
