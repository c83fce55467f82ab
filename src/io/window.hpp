#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/stream.hpp"

namespace pixfuse::io {

/// Looks at any part of a file without loading all of it, and without moving the stream that a
/// codec library is reading. What it gives is valid until the next call.
class Window {
 public:
  explicit Window(std::string_view bytes) : held_(bytes), size_(std::ssize(bytes)) {}
  explicit Window(Source& source);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// So many bytes from that place on, or fewer where the file ends.
  std::string_view at(std::int64_t position, std::int64_t count);
  /// As many bytes as are cheap to give, for a search. At least two, unless the file ends.
  std::string_view from(std::int64_t position);

  /// The first place from `position` on that holds no padding: zeros, FF or white space.
  std::int64_t skip_padding(std::int64_t position);

 private:
  int descriptor_ = -1;
  std::string buffer_;
  std::string_view held_;
  std::int64_t held_at_ = 0;
  std::int64_t size_;
};

}  // namespace pixfuse::io
