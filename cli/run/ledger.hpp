// Decides from the journals what is done already, and keeps them true while outputs are written.
#pragma once

#include <functional>
#include <string>

#include "loaded_pipeline.hpp"
#include "run/journal.hpp"
#include "run/tasks.hpp"

namespace pixfuse::cli {

/// An output folder has one journal. A file that is replaced in place is recorded in its own
/// folder, so that the record is found however a later run names the file.
///
/// An output is recorded twice: before it takes its name, and after. In place, the first record
/// holds the original's content and is synced. So whenever a run dies, a file that differs from
/// that content is known to be the result.
class Ledger {
 public:
  Ledger(const RunRequest& request, const LoadedPipeline& loaded, const Tasks& tasks);

  /// Removes the inputs that an earlier run wrote beside theirs, and this one would write again.
  std::size_t pass_over_outputs(Tasks& tasks) const;

  /// With `--resume`, removes the tasks whose outputs are up to date, and counts them. Refuses to
  /// work in place on the results of a run that was different, or is unfinished.
  std::size_t skip_done(Tasks& tasks);

  /// Readies the journals. Nothing is written before this.
  void begin() const;

  /// Taken before the input is read, in case it changes meanwhile.
  [[nodiscard]] Fingerprint source_of(const Task& task) const;

  /// Calls `publish`, which gives the output its name, between its records. Many threads may.
  void commit(const Task& task, Fingerprint source, const std::function<void()>& publish) const;

 private:
  struct Place {
    std::filesystem::path folder;
    std::string name;
  };

  [[nodiscard]] bool is_recorded(const Task& task) const;
  [[nodiscard]] Place place_of(const Task& task) const;
  [[nodiscard]] bool is_up_to_date(const Task& task, const Record& record) const;

  const RunRequest& request_;
  std::string output_folder_;
  bool is_collection_;
  bool measures_;
  Fingerprint recipe_;
  /// For each journal in use, the records of results that this run takes as originals.
  std::map<std::filesystem::path, Records> withdrawals_;
};

}  // namespace pixfuse::cli
