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
std::size_t pass_over_rewritten(Tasks& tasks, const Destination& destination,
                                Provenance& provenance) {
  const std::string& folder = destination.folder();
  if (folder.empty()) return 0;
  const auto lies_in_output = [&](const Input& input) {
    std::error_code ignored;
    return fs::equivalent(input.path, fs::path(folder) / input.name(), ignored);
  };
  std::set<std::string, std::less<>> rewritten;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (!lies_in_output(tasks.input(index))) continue;
    const std::string name = destination.route_of(tasks.input(index), nullptr).name;
    if (name != tasks.input(index).name()) rewritten.insert(name);
  }
  return tasks.remove_if([&](std::size_t index) {
    const Input& input = tasks.input(index);
    return rewritten.contains(input.name()) && lies_in_output(input) &&
           provenance.find_output(FileState(input.path), {folder, std::string(input.name())});
  });
}

/// Those of the folders that the tasks in place lie in, or were listed from, and of all above them.
MovedResults results_around(const Tasks& tasks, const InputList& list, Fingerprint recipe,
                            Provenance& provenance) {
  std::set<std::string> folders;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const std::optional<Route> route = tasks.route_in_place(index);
    if (!route) continue;
    for (fs::path folder = route->key().folder; folders.insert(folder).second;)
      folder = folder.parent_path();
  }
  folders.insert(list.journal_folders.begin(), list.journal_folders.end());
  MovedResults results(recipe);
  for (const std::string& folder : folders) {
    try {
      results.add(provenance.journal(folder));
    } catch (const Error&) {  // someone else's, which vouches for nothing
    }
  }
  return results;
}

/// A file that a run in place has made.
struct Replaced {
  Record record;
  bool is_moved = false;  ///< Whether the record is under another name.
};

std::optional<Replaced> find_replaced(const FileState& file, const JournalKey& key,
                                      Fingerprint recipe, Provenance& provenance,
                                      MovedResults& moved) {
  provenance.journal(key.folder).check_is_shared();
  if (const auto own = provenance.find(file, key, Proof::stamp)) {
    return own->is_replaced_for(recipe) ? std::optional(Replaced{*own}) : std::nullopt;
  }
  const auto other = moved.find(file);
  return other ? std::optional(Replaced{*other, true}) : std::nullopt;
}

}  // namespace

std::size_t pass_over_results(Tasks& tasks, const InputList& list, Provenance& provenance) {
  const auto is_result = [&](const Input& input) {
    return input.in_folder && is_result_in_subfolder(input, list, provenance);
  };
  std::size_t count = tasks.remove_inputs_if(is_result);
  for (const Destination& destination : tasks.destinations())
    count += pass_over_rewritten(tasks, destination, provenance);
  return count;
}

void refuse_other_recipe(const std::string& path) {
  refuse(path, " was replaced by a run with another pipeline or options, and its original is ",
         "gone; resume with those, or drop --resume to work on the results");
}

std::size_t skip_replaced(Tasks& tasks, const Job& job, const InputList& list,
                          Provenance& provenance, DueRecords& due, const JobEvents& events) {
  const Fingerprint recipe = tasks.destinations().front().recipe();
  MovedResults moved = results_around(tasks, list, recipe, provenance);
  std::size_t repeats = 0;    // files that this very command has made
  std::size_t originals = 0;  // the others
  const std::size_t skipped = tasks.remove_if([&](std::size_t index) {
    const std::optional<Route> route = tasks.route_in_place(index);
    if (!route) return false;
    // The file is looked at before the journal, where a run beside this one has recorded it by
    // then.
    const FileState file(route->input);
    tasks.set_checked(index, *route, file.version());
    const JournalKey key = route->key();
    const auto found = find_replaced(file, key, recipe, provenance, moved);
    ++(found && found->record.recipe == recipe ? repeats : originals);
    if (!found) return false;

    Record record = found->record;
    record.stamp = file.stamp();
    record.size = file.status().st_size;
    if (!job.resume) {
      record.kind = Record::Kind::taken;
      record.source = recipe;
    } else if (record.recipe != recipe) {
      refuse_other_recipe(route->input);
    } else if (found->is_moved) {
      events.on_note({route->input, ""},
                     "it has the bytes of a result under another name, so it counts as done");
    } else {
      return true;  // its record stands
    }
    due[&provenance.journal(key.folder)].push_back({key.name, record});
    return job.resume;
  });
  if (!job.resume && repeats > 0 && originals > 0) {
    refuse("this command has already replaced ", repeats, " of these ", repeats + originals,
           " files; add --resume to do only the others, or delete ", kJournalName,
           " beside them to do all again");
  }
  return skipped;
}

std::size_t skip_up_to_date(Tasks& tasks, const Job& job, Provenance& provenance) {
  if (!tasks.joined().empty()) return 0;  // a record ties one file to one other
  const auto is_up_to_date = [&](const Route& route) {
    const JournalKey key = route.key();
    if (key.folder.empty() || route.replaces_input || route.numbered) return false;
    const auto record = provenance.find(FileState(route.output), key, Proof::stamp);
    return record && record->is_reproducible() && record->recipe == route.destination->recipe() &&
           record->source != kNoFile && record->source == of_source(route.input);
  };
  const bool measures = job.pipeline.measures();
  return tasks.remove_if([&](std::size_t index) {
    const std::vector<Route> routes = tasks.routes(index);
    if (routes.empty() || !std::ranges::all_of(routes, is_up_to_date)) return false;
    if (measures) tasks.drop_outputs(index);  // the table must still be whole
    return !measures;
  });
}

}  // namespace pixfuse::jobs
