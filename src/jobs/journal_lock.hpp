#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pixfuse::jobs {

/// A journal's file, open and locked against other threads and processes, as far as the file system
/// has locks. It is created if need be, so that all who may write to its folder may write to it.
/// A full disk is an error of category `limit`.
class JournalLock {
 public:
  explicit JournalLock(std::filesystem::path path);
  JournalLock(const JournalLock&) = delete;
  JournalLock& operator=(const JournalLock&) = delete;
  ~JournalLock();

  [[nodiscard]] bool is_held() const { return held_; }
  /// False if the file is another user's alone, or does not start with today's header.
  [[nodiscard]] bool can_append() const;

  void append(std::string_view lines) const;
  /// Others may append while the disk is busy.
  void unlock_and_sync() const;
  /// Puts a new file in its place. Take a new lock to append to that.
  void replace(std::string_view lines) const;

 private:
  void open_file();
  void share_as_the_folder(int descriptor) const;
  [[noreturn]] void fail_writing() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  bool held_ = false;
  bool writable_ = true;
  bool was_empty_ = false;
};

}  // namespace pixfuse::jobs
