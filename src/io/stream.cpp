#include "io/stream.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <new>
#include <system_error>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"
#include "io/codec.hpp"

namespace pixfuse::io {

void fail_with_errno() {
  if (errno == ENOMEM) fail_out_of_memory();
  fail_in_system(errno);
}

void fail_truncated() { fail(Category::file, "the file is truncated"); }

Source::Source(const std::filesystem::path& path, std::int64_t max_memory)
    : name_(path.filename()), file_(std::fopen(path.c_str(), "rbe")) {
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
    check_held_whole("a pipe", std::ssize(piped_), max_memory);
  }
  if (std::ferror(file()) != 0) fail_with_errno();
  open_memory(std::as_bytes(std::span(piped_)));
}

Source::Source(std::span<const std::byte> bytes) { open_memory(bytes); }

void Source::open_memory(std::span<const std::byte> bytes) {
  // An empty span may be null, for which glibc would allocate no bytes, and then write one.
  bytes_ = bytes.empty() ? std::as_bytes(std::span("").first(0)) : bytes;
  size_ = std::ssize(bytes);
  file_.reset();
}

std::FILE* Source::open_stream() const {
  file_.reset(fmemopen(const_cast<std::byte*>(bytes_.data()), bytes_.size(), "r"));
  if (!file_) fail_with_errno();
  return file_.get();
}

void Source::seek(std::int64_t position) {
  if (position < 0 || position > size_) fail_truncated();
  std::clearerr(file());  // an earlier failure has been reported, and may have passed
  if (fseeko(file(), position, SEEK_SET) != 0) fail_with_errno();
}

std::span<const std::byte> Source::bytes() {
  if (in_memory()) return bytes_;
  const std::int64_t before = position();
  loaded_ = allocate_host(size_);
  seek(0);
  read(loaded_.get(), size_);
  seek(before);
  return bytes_ = {loaded_.get(), static_cast<std::size_t>(size_)};
}

std::string Source::peek(std::size_t count) {
  if (!file_) return std::string(as_text(bytes_).substr(0, count));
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

File open_in_memory(std::vector<std::byte>& bytes) {
  struct Cursor {
    std::vector<std::byte>* bytes;
    std::size_t at = 0;
  };
  cookie_io_functions_t functions{};
  functions.write = [](void* cookie, const char* data, std::size_t size) -> ssize_t {
    auto& [all, at] = *static_cast<Cursor*>(cookie);
    try {
      all->resize(std::max(all->size(), at + size));
    } catch (const std::bad_alloc&) {
      return 0;  // the caller is C; malloc has set errno
    }
    std::memcpy(all->data() + at, data, size);
    at += size;
    return static_cast<ssize_t>(size);
  };
  functions.seek = [](void* cookie, off64_t* offset, int whence) {
    auto& [all, at] = *static_cast<Cursor*>(cookie);
    at = *offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? at : all->size());
    *offset = static_cast<off64_t>(at);
    return 0;
  };
  functions.close = [](void* cookie) {
    delete static_cast<Cursor*>(cookie);
    return 0;
  };
  auto* cursor = new Cursor{&bytes};
  File file(fopencookie(cursor, "w", functions));
  if (file) return file;
  delete cursor;
  fail_with_errno();
}

void flush(std::FILE* file) {
  if (std::fflush(file) != 0) fail_with_errno();
  if (std::ferror(file) != 0) fail(Category::file, "a write has failed");
}

void Sink::write(const void* bytes, std::int64_t count) {
  if (count != 0 && std::fwrite(bytes, count, 1, file_) != 1) fail_with_errno();
}

void Sink::overwrite(std::int64_t position, std::string_view bytes) {
  if (fseeko(file_, position, SEEK_SET) != 0) fail_with_errno();
  write(bytes);
  if (fseeko(file_, 0, SEEK_END) != 0) fail_with_errno();
}

}  // namespace pixfuse::io
