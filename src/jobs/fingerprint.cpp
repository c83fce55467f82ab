#include "jobs/fingerprint.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1  // GCC cannot obey them at -Og, and at -O2 they gain nothing
#include <xxhash.h>

#include "core/fail.hpp"

namespace pixfuse::jobs {
namespace {

std::string time_text(const timespec& time) { return concat(' ', time.tv_sec, '.', time.tv_nsec); }

}  // namespace

Fingerprint of_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

Fingerprint of_content(int descriptor) {
  std::array<char, 1 << 16> block;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (off_t at = 0;;) {
    const ssize_t count = pread(descriptor, block.data(), block.size(), at);
    if (count == 0) return XXH3_64bits_digest(&state);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return kNoFile;
    XXH3_64bits_update(&state, block.data(), count);
    at += count;
  }
}

std::string size_and_time(const struct stat& status) {
  return concat(status.st_size, time_text(status.st_mtim));
}

Fingerprint of_stamp(const struct stat& status) {
  return of_text(concat(status.st_ino, ' ', size_and_time(status)));
}

Fingerprint of_source(const std::string& path) {
  const FileState file(path);
  if (!file.is_file()) return kNoFile;
  std::error_code ignored;
  return of_text(size_and_time(file.status()) + time_text(file.status().st_ctim) +
                 std::filesystem::canonical(path, ignored).native());
}

FileState::FileState(std::string path) : path_(std::move(path)) {
  if (stat(path_.c_str(), &status_) != 0) status_ = {};
  if (!is_file()) return;  // opening a pipe or a device has effects
  descriptor_ = open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor_ >= 0) fstat(descriptor_, &status_);
}

FileState::~FileState() {
  if (descriptor_ >= 0) close(descriptor_);
}

Fingerprint FileState::version() const {
  return is_file() ? of_text(concat(stamp(), time_text(status_.st_ctim))) : kNoFile;
}

Fingerprint FileState::content() const {
  if (!content_) content_ = is_file() && descriptor_ >= 0 ? of_content(descriptor_) : kNoFile;
  return *content_;
}

}  // namespace pixfuse::jobs
