#include "video/file_input.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace pixfuse::video {

FileInput::FileInput(const std::filesystem::path& path) {
  if (path.native() == kStandardStream) {
    file_.reset(stdin, [](std::FILE*) {});
  } else {
    io::File opened(std::fopen(path.c_str(), "rbe"));
    if (!opened) io::fail_with_errno();
    file_ = std::move(opened);
  }
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0) io::fail_with_errno();
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

FileInput::FileInput(std::span<const std::byte> bytes)
    : bytes_(std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end())),
      size_(std::ssize(bytes)) {}

FileInput::FileInput(const FileInput& other)
    : file_(other.file_), bytes_(other.bytes_), size_(other.size_) {}

bool FileInput::starts_with(std::string_view text) {
  std::string start(text.size(), '\0');
  start.resize(read_fully(*this, std::as_writable_bytes(std::span(start))));
  position_ = 0;
  if (!size_) peeked_ = start;
  return start == text;
}

std::int64_t FileInput::read(std::span<std::byte> into) {
  if (!size_) return read_pipe(into);
  if (bytes_) {
    if (position_ < 0 || position_ >= *size_) return 0;
    const std::int64_t count = std::min(std::ssize(into), *size_ - position_);
    std::copy_n(bytes_->begin() + position_, count, into.begin());
    position_ += count;
    return count;
  }
  const std::int64_t count = pread(fileno(file_.get()), into.data(), into.size(), position_);
  if (count < 0) io::fail_with_errno();
  position_ += count;
  return count;
}

std::int64_t FileInput::read_pipe(std::span<std::byte> into) {
  if (!peeked_.empty()) {
    const std::size_t count = std::min(into.size(), peeked_.size());
    std::memcpy(into.data(), peeked_.data(), count);
    peeked_.erase(0, count);
    return static_cast<std::int64_t>(count);
  }
  constexpr int kCancelMilliseconds = 50;
  pollfd pipe{fileno(file_.get()), POLLIN, 0};
  while (!cancelled_) {
    if (poll(&pipe, 1, kCancelMilliseconds) <= 0) continue;
    const std::int64_t count = ::read(pipe.fd, into.data(), into.size());
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) io::fail_with_errno();
  }
  return 0;
}

}  // namespace pixfuse::video
