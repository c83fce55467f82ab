// What earlier runs have left decides which tasks are still to do, and which files may be replaced.
#pragma once

#include <map>
#include <vector>

#include "jobs/provenance.hpp"
#include "jobs/tasks.hpp"

namespace pixfuse::jobs {

/// Removes the inputs that are only there because an earlier run wrote them, and counts them: those
/// that a subfolder's journal lists, and those beside their own inputs that this run writes again.
std::size_t pass_over_results(Tasks& tasks, const InputList& list, Provenance& provenance);

/// Records that are due before the work starts, by their journals.
using DueRecords = std::map<Journal*, std::vector<JournalEntry>>;

/// For the tasks in place. With `resume`, removes and counts those whose files are results already.
/// Refuses to work on the results of a run that was different, or is unfinished.
std::size_t skip_replaced(Tasks& tasks, const Job& job, const InputList& list,
                          Provenance& provenance, DueRecords& due, const JobEvents& events);

/// For `resume` and the other tasks: removes and counts those whose outputs are all up to date.
std::size_t skip_up_to_date(Tasks& tasks, const Job& job, Provenance& provenance);

/// Refuses to resume on a file that a run with another recipe has replaced.
[[noreturn]] void refuse_other_recipe(const std::string& path);

}  // namespace pixfuse::jobs
