#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jobs/journal.hpp"

namespace pixfuse::jobs {

/// Knows the results of runs in place by their content, once they have been renamed or copied.
///
/// Content alone would not do. With `flip`, one original can equal the result of another, and must
/// still be done. So a file counts only if a result of its content has left its name, or if it is
/// young enough to be a copy of one that has not.
class MovedResults {
 public:
  /// For a run of this recipe.
  explicit MovedResults(Fingerprint recipe) : recipe_(recipe) {}

  /// Adds its results, unless they are there already.
  void add(Journal& journal);

  /// The record of the result that the file is.
  [[nodiscard]] std::optional<Record> find(const FileState& file);

 private:
  struct Result {
    std::string path;
    Record record;
  };

  /// The results of one content.
  struct Equals {
    std::vector<Result> results;
    bool is_surveyed = false;
    std::optional<Record> moved;   ///< One that is no longer under its name.
    std::optional<Record> oldest;  ///< Of those that are.
    timespec oldest_time{};
  };

  static void survey(Equals& equals);

  Fingerprint recipe_;
  std::set<const Journal*> journals_;
  std::set<std::int64_t> sizes_;  ///< A file of another size need not be read.
  std::map<Fingerprint, Record> by_stamp_;
  std::map<Fingerprint, Equals> by_content_;
};

}  // namespace pixfuse::jobs
