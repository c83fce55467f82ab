#include "jobs/earlier_runs.hpp"

#include <algorithm>
#include <set>

#include "jobs/errors.hpp"
#include "jobs/moved_results.hpp"

namespace pixfuse::jobs {
namespace {

namespace fs = std::filesystem;
using Proof = Provenance::Proof;

/// As after `photos/ -o photos/small/`. The folder that was given does not count, so that one run's
/// results can be the next one's inputs.
bool is_result_in_subfolder(const Input& input, const InputList& list, Provenance& provenance) {
  const std::string_view path = input.path;
  for (std::size_t slash = path.rfind('/'); slash != path.npos && slash >= input.name_start;
       slash = path.rfind('/', slash - 1)) {
    const std::string_view folder = path.substr(0, slash + 1);
    if (!list.journal_folders.contains(folder)) continue;
    const JournalKey key{std::string(folder), std::string(path.substr(slash + 1))};
    if (const auto record = provenance.find_if_readable(FileState(input.path), key, Proof::stamp)) {
      return record->is_reproducible();
    }
  }
  return false;
}

/// As after `photos/ -o photos/ --format webp`.
std::size_t pass_over_rewritten(Tasks& tasks, Provenance& provenance) {
  const std::string& folder = tasks.output_folder();
  const auto lies_in_output = [&](const Input& input) {
    std::error_code ignored;
    return fs::equivalent(input.path, fs::path(folder) / input.name(), ignored);
  };
  std::set<std::string, std::less<>> rewritten;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (!lies_in_output(tasks.input(index))) continue;
    const std::string name = tasks[index].name;
    if (name != tasks.input(index).name()) rewritten.insert(name);
  }
  return tasks.remove_if([&](std::size_t index) {
    const Input& input = tasks.input(index);
    return rewritten.contains(input.name()) && lies_in_output(input) &&
           provenance.find_output(FileState(input.path), {folder, std::string(input.name())});
  });
}

/// Finds the record of a file that a run in place has made, under whatever name.
class InPlaceResults {
 public:
  InPlaceResults(const InputList& list, Provenance& provenance)
      : list_(list), provenance_(provenance) {}

  /// Says too whether the record is under the file's own name.
  std::pair<std::optional<Record>, bool> find(const FileState& file, const JournalKey& key) {
    const std::optional<Record> own = provenance_.find(file, key, Proof::stamp);
    if (own && own->kind == Record::Kind::in_place) return {own, true};
    if (own) return {};
    // It may have come from any folder of the inputs, or from one above.
    if (folders_.empty()) {
      for (const std::string& folder : list_.journal_folders) add(folder);
    }
    for (fs::path folder = key.folder; add(folder);) folder = folder.parent_path();
    return {moved_.find(file), false};
  }

 private:
  bool add(const std::string& folder) {
    if (!folders_.insert(folder).second) return false;
    try {
      moved_.add(provenance_.journal(folder));
    } catch (const Error&) {  // someone else's, which vouches for nothing
    }
    return true;
  }

  const InputList& list_;
  Provenance& provenance_;
  std::set<std::string> folders_;
  MovedResults moved_;
};

}  // namespace

std::size_t pass_over_results(Tasks& tasks, const InputList& list, Provenance& provenance) {
  const auto is_result = [&](const Input& input) {
    return input.in_folder && is_result_in_subfolder(input, list, provenance);
  };
  const std::size_t count = tasks.remove_inputs_if(is_result);
  return count + (tasks.output_folder().empty() ? 0 : pass_over_rewritten(tasks, provenance));
}

void refuse_other_recipe(const std::string& path) {
  refuse(path, " was replaced by a run with another pipeline or options, and its original is ",
         "gone; resume with those, or drop --resume to work on the results");
}

std::size_t skip_replaced(Tasks& tasks, const Job& job, Fingerprint recipe, const InputList& list,
                          Provenance& provenance, DueRecords& due) {
  InPlaceResults results(list, provenance);
  std::size_t repeats = 0;    // files that this very command has made
  std::size_t originals = 0;  // the others
  const std::size_t skipped = tasks.remove_if([&](std::size_t index) {
    const Task task = tasks[index];
    if (!task.replaces_input) return false;
    // The file is looked at before the journal, where a run beside this one has recorded it by
    // then.
    const FileState file(task.input);
    tasks.set_checked(index, file.version());
    const JournalKey key = tasks.key_of(task);
    auto [record, is_own] = results.find(file, key);
    ++(record && record->recipe == recipe ? repeats : originals);
    if (!record) return false;
    if (job.resume && record->recipe != recipe) refuse_other_recipe(task.input);
    if (!job.resume) record->kind = Record::Kind::taken;
    if (!job.resume || !is_own) {
      record->stamp = file.stamp();
      record->size = file.status().st_size;
      due[&provenance.journal(key.folder)].push_back({key.name, *record});
    }
    return job.resume;
  });
  if (!job.resume && repeats > 0 && originals > 0) {
    refuse("this command has already replaced ", repeats, " of these ", repeats + originals,
           " files; add --resume to do only the others, or delete ", kJournalName,
           " beside them to do all again");
  }
  return skipped;
}

std::size_t skip_up_to_date(Tasks& tasks, const Job& job, Fingerprint recipe,
                            Provenance& provenance) {
  if (!tasks.joined().empty()) return 0;  // a record ties one file to one other
  return tasks.remove_if([&](std::size_t index) {
    const Task task = tasks[index];
    const JournalKey key = tasks.key_of(task);
    if (key.folder.empty() || task.replaces_input || task.numbered) return false;
    const auto record = provenance.find(FileState(task.output), key, Proof::stamp);
    if (!record || !record->is_reproducible() || record->recipe != recipe ||
        record->source == kNoFile || record->source != of_source(task.input)) {
      return false;
    }
    if (job.pipeline.measures()) tasks.drop_output(index);  // the table must still be whole
    return !job.pipeline.measures();
  });
}

}  // namespace pixfuse::jobs
