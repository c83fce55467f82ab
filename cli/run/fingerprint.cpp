#include "run/fingerprint.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <vector>

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1  // GCC cannot obey them at -Og, and at -O2 they gain nothing
#include <xxhash.h>

namespace pixfuse::cli {
namespace {

std::string time_text(const timespec& time) {
  return ' ' + std::to_string(time.tv_sec) + '.' + std::to_string(time.tv_nsec);
}

std::string stamp_text(const struct stat& status) {
  return std::to_string(status.st_size) + time_text(status.st_mtim);
}

}  // namespace

Fingerprint of_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

Fingerprint of_content(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(1 << 16);
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    XXH3_64bits_update(&state, block.data(), file.gcount());
  }
  return file.eof() ? XXH3_64bits_digest(&state) : kNoFile;
}

Fingerprint of_stamp(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? of_text(stamp_text(status)) : kNoFile;
}

Fingerprint of_source(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return kNoFile;
  std::error_code ignored;
  return of_text(stamp_text(status) + time_text(status.st_ctim) +
                 std::filesystem::canonical(path, ignored).native());
}

}  // namespace pixfuse::cli
