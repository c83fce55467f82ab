#include "video/module/output.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace pixfuse::video {
namespace {

/// Standard output may be a pipe, or a file that holds something already.
bool is_seekable(std::FILE* file) {
  return ftello(file) == 0 && (fcntl(fileno(file), F_GETFL) & O_APPEND) == 0;
}

}  // namespace

Output::Output(std::FILE* file) : file_(file) {
  if (file == nullptr) held_from_ = 0;
  const auto write = [](void* self, auto* data, int size) {
    return static_cast<Output*>(self)->write(data, size);
  };
  const auto seek = [](void* opaque, std::int64_t position, int whence) -> std::int64_t {
    Output& self = *static_cast<Output*>(opaque);
    if (whence != SEEK_SET) return AVERROR(EINVAL);
    if (!self.held_from_ && fseeko(self.file_, position, whence) != 0) return AVERROR(errno);
    return self.at_ = position;
  };
  io_ = make_io(this, nullptr, write, file == nullptr || is_seekable(file) ? +seek : nullptr);
}

int Output::write(const std::uint8_t* data, int size) noexcept {
  const std::int64_t start = std::exchange(at_, at_ + size);
  if (!held_from_) {
    return std::fwrite(data, size, 1, file_) == 1 && std::fflush(file_) == 0 ? size
                                                                             : AVERROR(errno);
  }
  if (start < *held_from_) return size;
  try {
    held_.resize(std::max<std::int64_t>(std::ssize(held_), at_ - *held_from_));
  } catch (const std::bad_alloc&) {
    return AVERROR(ENOMEM);
  }
  std::memcpy(&held_[start - *held_from_], data, size);
  return size;
}

void Output::append(std::string_view bytes) {
  avio_write(io_.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
             static_cast<int>(bytes.size()));
}

void Output::patch(std::int64_t at, std::string_view bytes) {
  const std::int64_t end = position();
  if (avio_seek(io_.get(), at, SEEK_SET) != at) check(AVERROR(ESPIPE), kCannotWrite);
  append(bytes);
  avio_seek(io_.get(), end, SEEK_SET);
}

void Output::flush() {
  avio_flush(io_.get());
  check(io_->error, kCannotWrite);
}

void Output::hold() {
  flush();
  if (file_ != nullptr) held_from_ = position();
}

std::string Output::release() {
  flush();
  const std::int64_t start = *held_from_;
  if (file_ != nullptr) held_from_.reset();
  avio_seek(io_.get(), start, SEEK_SET);
  return std::exchange(held_, {});
}

}  // namespace pixfuse::video
