#pragma once

#include <array>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <string_view>

#include "core/fail.hpp"
#include "io/stream.hpp"

namespace pixfuse::io {

/// Turns a C library's errors into exceptions. libjpeg and libpng call a handler that must not
/// return, and an exception cannot be relied on to cross their frames. So the handler jumps back to
/// `run`, which throws from there.
class ErrorTrap {
 public:
  /// `context` begins each message. `file` is the stream that the library uses, if any.
  ErrorTrap(std::string_view context, std::FILE* file) : context_(context), file_(file) {}

  /// The jump skips destructors, so `calls` must create nothing that has one.
  template <class Calls>
  void run(Calls calls) {
    if (setjmp(return_point_) != 0) raise();
    calls();
  }

  /// For the library's error handler.
  [[noreturn]] void spring(const char* message, Category category = Category::file,
                           Error::Code code = Error::Code::other) {
    code_ = code;
    saved_errno_ = errno;
    category_ = category;
    std::snprintf(message_.data(), message_.size(), "%s", message);
    std::longjmp(return_point_, 1);
  }

 private:
  [[noreturn]] void raise() const {
    // The stream knows the cause better than the library, which only saw a short count.
    errno = saved_errno_;
    if (file_ != nullptr && std::ferror(file_) != 0) fail_with_errno();
    if (category_ != Category::file) throw Error(category_, message_.data(), code_);
    fail(Category::file, context_, ": ", message_.data());
  }

  std::string_view context_;
  std::FILE* file_;
  std::jmp_buf return_point_{};
  std::array<char, 256> message_{};
  Category category_ = Category::file;
  Error::Code code_ = Error::Code::other;
  int saved_errno_ = 0;
};

}  // namespace pixfuse::io
