#pragma once

#include <cstdio>
#include <filesystem>

#include "io/stream.hpp"

namespace pixfuse::io {

/// A file with no name, to write and read back. Null if the temporary folder cannot hold one.
File open_temporary();

/// A file that is written out of sight, and takes its name only on `commit()`. Until then, any
/// older file of that name is untouched.
///
/// Where the file system allows, it has no name at all meanwhile, so that not even `kill -9` leaves
/// anything behind. Elsewhere it has a hidden name in the same folder.
class PendingFile {
 public:
  /// A symbolic link is followed. A pipe or device cannot be replaced, and is written directly.
  explicit PendingFile(const std::filesystem::path& path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] std::FILE* file() const { return file_.get(); }

  [[nodiscard]] bool can_seek() const { return !std::filesystem::is_other(older_); }

  /// The data is synced first if `sync` is set, or if a file is replaced.
  void commit(bool sync);

 private:
  std::filesystem::path target_;
  std::filesystem::file_status older_;  ///< Of what has the target's name now.
  std::filesystem::path hidden_;        ///< Empty unless such a file exists.
  File file_;
};

}  // namespace pixfuse::io
