#include "io/stream.hpp"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "core/fail.hpp"

namespace pixfuse::io {

void fail_with_errno() {
  const int code = errno;
  const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  fail(full ? Category::limit : Category::file, std::generic_category().message(code));
}

void fail_truncated() { fail(Category::file, "the file is truncated"); }

Source::Source(const std::filesystem::path& path) : file_(std::fopen(path.c_str(), "rbe")) {
  struct stat status {};
  if (!file_ || fstat(fileno(file()), &status) != 0) fail_with_errno();
  if (S_ISDIR(status.st_mode)) fail(Category::file, "this is a folder; name the files in it");
  if (S_ISREG(status.st_mode)) {
    size_ = status.st_size;
    return;
  }
  if (!S_ISFIFO(status.st_mode)) fail(Category::file, "this is a device, not a file");

  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file())) {
    piped_.append(block.data(), count);
  }
  if (std::ferror(file()) != 0) fail_with_errno();
  open_memory(std::as_bytes(std::span(piped_)));
}

Source::Source(std::span<const std::byte> bytes) { open_memory(bytes); }

void Source::open_memory(std::span<const std::byte> bytes) {
  // An empty span may be null, for which glibc would allocate no bytes, and then write one.
  const void* data = bytes.empty() ? static_cast<const void*>("") : bytes.data();
  file_.reset(fmemopen(const_cast<void*>(data), bytes.size(), "r"));
  if (!file_) fail_with_errno();
  size_ = std::ssize(bytes);
}

std::int64_t Source::remaining() const { return size_ - ftello(file()); }

std::string Source::peek(std::size_t count) {
  const off_t position = ftello(file());
  std::string bytes(count, '\0');
  bytes.resize(std::fread(bytes.data(), 1, count, file()));
  if (std::ferror(file()) != 0 || fseeko(file(), position, SEEK_SET) != 0) fail_with_errno();
  return bytes;
}

void Source::read(void* into, std::int64_t count) {
  if (count == 0 || std::fread(into, count, 1, file()) == 1) return;
  if (std::ferror(file()) != 0) fail_with_errno();
  fail_truncated();
}

void Sink::write(const void* bytes, std::int64_t count) {
  if (std::fwrite(bytes, count, 1, file_) != 1) fail_with_errno();
}

}  // namespace pixfuse::io
