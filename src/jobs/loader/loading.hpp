// One batch of a loader on its way, whichever device makes it.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "core/thread_pool.hpp"
#include "jobs/errors.hpp"
#include "jobs/loader/spare_stacks.hpp"
#include "pixfuse/internal/loader.hpp"
#include "pixfuse/internal/memory_budget.hpp"

namespace pixfuse::jobs {

class Lane;

/// What one file gives for one of the pipeline's results.
struct FileResult {
  ResultFormat format;
  std::optional<View> image = {};
  std::vector<double> values = {};
  std::optional<Image> owner = {};  ///< Of an image that lies by itself.
};

/// Whether good files would fail so too, as for a lack of memory or a failed GPU.
bool spoils_all(const Error& error);

struct LoadingFile {
  /// Runs work on it, unless it has failed, and keeps an error that is its own.
  template <class Work>
  void attempt(Work work) {
    try {
      if (!error) within_memory(work);
    } catch (const Error& caught) {
      fail_with(caught);
    }
  }
  void fail_with(const Error& caught);

  /// Opens it, and refuses a file of several images. With `hold`, it is read into memory now, and
  /// keeps no descriptor open.
  [[nodiscard]] Reader open(const ReadOptions& options, bool hold);

  Origin origin;
  std::optional<Error> error = {};
  std::vector<std::string> notes = {};
  std::vector<FileResult> results = {};
};

struct Loading {
  /// Counts the bytes of a result, and throws once those of the batch are over the limit.
  void count(std::int64_t bytes);

  const LoaderOptions& options;
  MemoryBudget& memory;
  SpareStacks& stacks;
  std::vector<LoadingFile> files = {};
  std::atomic<std::int64_t> result_bytes = 0;
};

/// Each thread takes whole files, whose pixels then stay in its cache.
LoadedBatch load_on_host(Loading& loading, const ParallelFor& parallel);

/// `before_results` is called before the lane's memory for results is written.
LoadedBatch load_on_gpu(Loading& loading, const ParallelFor& parallel, Lane& lane,
                        const std::function<void()>& before_results);

/// The failures, the values, and the images as `frames`.
LoadedBatch gather(const Loading& loading);

/// For results that have their memory.
Targets targets_for(std::span<FileResult> results);

}  // namespace pixfuse::jobs
