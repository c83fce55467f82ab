#pragma once

#include "loaded_pipeline.hpp"
#include "run/draft.hpp"
#include "run/ledger.hpp"
#include "run/memory_budget.hpp"
#include "run/reporter.hpp"
#include "run/request.hpp"
#include "run/tasks.hpp"

namespace pixfuse::cli {

/// What the workers of a run share. All of it is safe to use from many threads.
struct RunContext {
  const RunRequest& request;
  const LoadedPipeline& loaded;
  const Tasks& tasks;
  const Ledger& ledger;
  const Drafts& drafts;
  Reporter& reporter;
  MemoryBudget& memory;
  int cores;  ///< As `--threads` allows.

  [[nodiscard]] ReadOptions read_options(Decoding decoding) const {
    return {.max_pixels = request.options.max_pixels,
            .layout = request.layout,
            .orient = request.orient,
            .keep_exif = request.keep_exif || request.in_place,  // to tell of its loss
            .max_memory = memory.limit(),
            .decoding = decoding};
  }
};

/// Adds the input's name to the errors of `work`, which do not have it.
template <class Work>
auto for_input(const Task& task, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.category() == Category::device) throw;  // it is not about this file
    throw about(task.label(), error);
  }
}

/// The same for work with a `Reader`, which names a file by itself.
template <class Work>
auto for_reading(const Task& task, Work work) {
  return task.input == kStandardStream ? for_input(task, work) : work();
}

}  // namespace pixfuse::cli
