// Short numbers that stand for text and files. Journals store them and shards are dealt by them, so
// they are the same on every machine, and must stay so.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pixfuse::jobs {

using Fingerprint = std::uint64_t;

/// Of a file that is absent, or cannot be read.
inline constexpr Fingerprint kNoFile = 0;

Fingerprint of_text(std::string_view text);

/// Reads the whole file.
Fingerprint of_content(int descriptor);

/// A file's size and time of modification, as text.
std::string size_and_time(const struct stat& status);

/// A file's inode, size and time of modification. A rename keeps it, and a copy does not.
Fingerprint of_stamp(const struct stat& status);

/// Which file the path leads to, its size and time of modification, and its time of change, which
/// no program can set back.
Fingerprint of_source(const std::string& path);

/// The file that a path led to at one moment. It is held open, so that its content, which is read
/// only if it is asked for, is that file's even if another has taken the name since.
class FileState {
 public:
  explicit FileState(std::string path);
  FileState(const FileState&) = delete;
  FileState& operator=(const FileState&) = delete;
  ~FileState();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// False for a folder or a device too.
  [[nodiscard]] bool is_file() const { return S_ISREG(status_.st_mode); }
  [[nodiscard]] const struct stat& status() const { return status_; }

  // Each is `kNoFile` unless it is a file.

  [[nodiscard]] Fingerprint stamp() const { return is_file() ? of_stamp(status_) : kNoFile; }
  /// It differs once anything has been done to the file.
  [[nodiscard]] Fingerprint version() const;
  [[nodiscard]] Fingerprint content() const;

 private:
  std::string path_;
  struct stat status_ {};
  int descriptor_ = -1;
  mutable std::optional<Fingerprint> content_;
};

}  // namespace pixfuse::jobs
