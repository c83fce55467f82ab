#pragma once

#include <sys/types.h>

#include <filesystem>

#include "io/stream.hpp"

namespace pixfuse::io {

/// A file with no name, to write and read back. Null if the temporary folder cannot hold one.
File open_temporary();

/// Makes a folder's names last through a power cut, where its file system can.
void sync_folder(const std::filesystem::path& folder);

/// A file that is written aside, and takes its name only on `commit()`. Until then, any older file
/// of that name is untouched.
class PendingFile {
 public:
  /// What it is called meanwhile.
  enum class Meanwhile {
    /// Nothing where the file system allows, so that not even `kill -9` leaves anything behind.
    /// Elsewhere it has a hidden name in the same folder.
    hidden,
    visible,  ///< As in `clip.unfinished.mkv`, or with a number if that name is taken.
  };

  /// A symbolic link is followed. A pipe or device cannot be replaced, and is written directly.
  /// The file gets the mode of the one that it replaces, or else what the umask leaves; but neither
  /// lets others do more than `most`.
  explicit PendingFile(const std::filesystem::path& path, mode_t most = 0666,
                       Meanwhile meanwhile = Meanwhile::hidden);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Unless it is a pipe or device, its descriptor can be read too.
  [[nodiscard]] std::FILE* file() const { return file_.get(); }
  [[nodiscard]] bool can_seek() const { return !std::filesystem::is_other(older_); }
  /// Empty while it has none.
  [[nodiscard]] const std::filesystem::path& interim_name() const { return interim_; }

  /// From now on, it stays under that name if it is never committed.
  void keep() { kept_ = true; }

  /// Does the slow part of `commit` now. Nothing may be written afterwards.
  void sync();
  /// The data is synced first if `sync` is set, or if a file is replaced.
  void commit(bool sync);

 private:
  void open_named(std::filesystem::path name, mode_t mode);

  std::filesystem::path target_;
  std::filesystem::file_status older_;  ///< Of what has the target's name now.
  std::filesystem::path interim_;
  File file_;
  bool kept_ = false;
  bool synced_ = false;
};

}  // namespace pixfuse::io
