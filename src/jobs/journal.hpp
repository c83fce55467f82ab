#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "jobs/journal_format.hpp"
#include "jobs/journal_lock.hpp"

namespace pixfuse::jobs {

/// The records of one folder. Threads and processes may share it, on several machines too. It is
/// read when it is first asked, and from then on only what has been appended. A journal of a later
/// version is an error, and is left as it is. One of version 1 is migrated by the first `append`.
class Journal {
 public:
  enum class Sync { later, now };

  /// If the folder's journal is another user's, and can be neither written nor replaced, this user
  /// keeps one of their own beside it.
  explicit Journal(const std::filesystem::path& folder);

  /// Throws if it is such a one. Runs in place must all see each other's records.
  void check_is_shared() const;

  [[nodiscard]] std::filesystem::path folder() const { return path_.parent_path(); }

  /// The last few records of that name, the newest first. No two have the same content. Older ones
  /// count too, since the newest may be that of a file which never took its name.
  [[nodiscard]] std::vector<Record> records_of(std::string_view name);
  void for_each(const std::function<void(const std::string& name, const Record&)>& take);

  void append(std::span<const JournalEntry> entries, Sync sync = Sync::later);

  /// Throws if it is of a later version. Drops the records that no longer count, if they are most
  /// of a long file.
  void tidy();

  /// Whoever replaces a file in place holds this, from the last look at it to the rename.
  [[nodiscard]] JournalLock lock() const { return JournalLock(path_); }

  /// Frees the memory of all that has been read.
  void forget();

 private:
  struct Contents {
    std::map<std::string, std::vector<Record>, std::less<>> records;
    std::size_t lines = 0;
    Fingerprint version = kNoFile;  ///< Of the file, when it was read.
    std::string last_line;          ///< The last that was whole.
    std::streamoff last_line_at = 0;
  };

  // These are called under the mutex.
  void refresh();
  void read_on(std::istream& file);
  void add(const JournalEntry& entry);
  [[nodiscard]] std::string all_lines();

  const std::filesystem::path path_;
  std::mutex mutex_;
  Contents contents_;
};

}  // namespace pixfuse::jobs
