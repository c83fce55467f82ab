#include "io/window.hpp"

#include <unistd.h>

#include <algorithm>

#include "io/codec.hpp"

namespace pixfuse::io {

Window::Window(Source& source) : size_(source.size()) {
  if (source.in_memory()) {
    held_ = as_text(source.bytes());
  } else {
    descriptor_ = fileno(source.file());
  }
}

std::string_view Window::at(std::int64_t position, std::int64_t count) {
  constexpr std::int64_t kLeastRead = 4 << 10;
  if (position < 0 || position >= size_ || count <= 0) return {};
  count = std::min(count, size_ - position);
  if (position < held_at_ || position + count > held_at_ + std::ssize(held_)) {
    held_ = {};
    const std::int64_t wanted = std::min(std::max(count, kLeastRead), size_ - position);
    if (std::ssize(buffer_) < wanted) buffer_.resize(wanted);
    for (std::int64_t got = 0; got < wanted;) {
      const ssize_t more = pread(descriptor_, &buffer_[got], wanted - got, position + got);
      if (more < 0) fail_with_errno();
      if (more == 0) fail_truncated();
      got += more;
    }
    held_ = std::string_view(buffer_).substr(0, wanted);
    held_at_ = position;
  }
  return held_.substr(position - held_at_, count);
}

std::string_view Window::from(std::int64_t position) {
  constexpr std::int64_t kSearchBytes = 64 << 10;
  const std::int64_t in_hand = position < held_at_ ? 0 : held_at_ + std::ssize(held_) - position;
  return at(position, in_hand >= 2 ? in_hand : kSearchBytes);
}

std::int64_t Window::skip_padding(std::int64_t position) {
  constexpr std::string_view kPadding{"\0\xFF \t\r\n", 6};
  while (position < size_) {
    const std::string_view part = from(position);
    const std::size_t other = part.find_first_not_of(kPadding);
    if (other != part.npos) return position + static_cast<std::int64_t>(other);
    position += std::ssize(part);
  }
  return size_;
}

}  // namespace pixfuse::io
