#pragma once

#include "jobs/claims.hpp"
#include "jobs/draft.hpp"
#include "jobs/numbered_frames.hpp"
#include "jobs/output_file.hpp"
#include "jobs/reporter.hpp"
#include "jobs/tasks.hpp"
#include "pixfuse/internal/memory_budget.hpp"
#include "pixfuse/internal/source.hpp"

namespace pixfuse::jobs {

/// What the workers of a job share. All of it is safe to use from many threads.
struct JobContext {
  const Job& job;
  const Tasks& tasks;
  const NumberedFrames& frames;
  const Drafts& drafts;
  Provenance& provenance;
  Reporter& reporter;
  MemoryBudget& memory;
  int cores;  ///< As `Options::threads` allows.
  mutable Claims claims = {};

  /// Where one of the task's results goes. It does not look at the input, so it lacks `source` and
  /// `permissions`.
  [[nodiscard]] Output output_of(std::size_t index, const Route& route) const;

  [[nodiscard]] SourceOptions source_options(bool is_replaced = false) const;
};

/// From the output of a route that writes numbered frames.
Output output_of_frame(Output pattern, std::int64_t frame);

}  // namespace pixfuse::jobs
