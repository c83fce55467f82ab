// Tells the files that pixfuse wrote from the user's own, by the journals around them.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "jobs/journal.hpp"

namespace pixfuse::jobs {

/// Where a file is recorded. An output folder has one journal for all that is written below it. A
/// file in place is recorded in its own folder, so that a later run finds that under any path.
struct JournalKey {
  std::string folder;  ///< Empty for a file that is not recorded.
  std::string name;

  static JournalKey beside(const std::string& path);
};

/// The same for every name of a file but its hard links, whether or not it exists yet.
std::filesystem::path real_path(const std::filesystem::path& path);

/// The journals that a run has met. Many threads may use it.
class Provenance {
 public:
  /// What shows that a file is the one of a record.
  enum class Proof {
    stamp,    ///< Its stamp or, failing that, its content. That is enough to skip it.
    content,  ///< Its content, which it takes to destroy it: an editor may set the time back.
  };

  [[nodiscard]] Journal& journal(const std::string& folder);

  /// The record under that key which describes the file.
  [[nodiscard]] std::optional<Record> find(const FileState& file, const JournalKey& key,
                                           Proof proof);

  /// The same for a journal that this run does not write to, and that may be anyone's. If it cannot
  /// be read, it vouches for nothing.
  [[nodiscard]] std::optional<Record> find_if_readable(const FileState& file, const JournalKey& key,
                                                       Proof proof);

  /// The record of a file that pixfuse wrote and nobody changed, and that can be made again: not of
  /// one that was made in place. `key` is where this run would record it.
  [[nodiscard]] std::optional<Record> find_output(const FileState& file, const JournalKey& key);

  /// Frees the memory of all that has been read.
  void forget();

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, Journal> journals_;  ///< By their real folders.
  std::map<std::string, Journal*> by_spelling_;
};

}  // namespace pixfuse::jobs
