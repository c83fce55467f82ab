// Bytes in and out, whether they lie in a file or in memory. Both are C streams underneath, which
// the codec libraries take as they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/memory.hpp"

namespace pixfuse::io {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Throws what `errno` says. Running out of space or memory is a `limit`, and anything else a
/// `file` error.
[[noreturn]] void fail_with_errno();

[[noreturn]] void fail_truncated();

/// What a decoder reads. Its size is known, so a header's claims can be checked before allocating.
class Source {
 public:
  /// A pipe is read whole, and refused once it has given more than `max_memory` bytes.
  explicit Source(const std::filesystem::path& path,
                  std::int64_t max_memory = std::numeric_limits<std::int64_t>::max());
  /// The bytes must outlive it.
  explicit Source(std::span<const std::byte> bytes);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// Without its folder. Empty if the bytes were given.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// For bytes in memory, it is opened on first use. The C library keeps all streams in one list
  /// under one lock, so closing one of many is slow.
  [[nodiscard]] std::FILE* file() const { return file_ ? file_.get() : open_stream(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t position() const { return file_ ? ftello(file_.get()) : 0; }
  [[nodiscard]] std::int64_t remaining() const { return size_ - position(); }
  /// Throws if the file ends before that place.
  void seek(std::int64_t position);

  /// Whether `bytes` costs nothing.
  [[nodiscard]] bool in_memory() const { return bytes_.data() != nullptr; }
  /// The whole file. It is read rather than mapped, since a mapped file that shrinks is fatal.
  std::span<const std::byte> bytes();

  /// Reads it whole, and closes it. No codec may have its stream yet.
  void hold() { open_memory(bytes()); }

  /// Up to `count` of the next bytes, which stay unread.
  std::string peek(std::size_t count);
  /// The next byte, or `EOF`.
  int get() { return getc_unlocked(file()); }
  /// Throws if fewer are left.
  void read(void* into, std::int64_t count);

 private:
  void open_memory(std::span<const std::byte> bytes);
  std::FILE* open_stream() const;

  std::string name_;
  std::string piped_;  ///< All that a pipe gave, since a pipe has no size and cannot seek.
  Memory loaded_;
  std::span<const std::byte> bytes_;
  mutable File file_;
  std::int64_t size_ = 0;
};

/// A stream that writes into `bytes`, which must outlive it.
File open_in_memory(std::vector<std::byte>& bytes);

/// Throws if this or any earlier write to the stream has failed.
void flush(std::FILE* file);

/// What an encoder writes to. It starts empty, and can seek.
class Sink {
 public:
  explicit Sink(std::FILE* file) : file_(file) {}

  [[nodiscard]] std::FILE* file() const { return file_; }

  void write(const void* bytes, std::int64_t count);
  void write(std::string_view text) { write(text.data(), std::ssize(text)); }
  [[nodiscard]] std::int64_t size() const { return ftello(file_); }
  /// Replaces bytes that were written before.
  void overwrite(std::int64_t position, std::string_view bytes);

 private:
  std::FILE* file_;
};

}  // namespace pixfuse::io
