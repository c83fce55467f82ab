// Reading the files of a list in parallel, under one limit on memory.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <span>
#include <variant>
#include <vector>

#include "pixfuse/internal/loader.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::python {

using jobs::Origin;

/// What tells the pages of one file apart.
struct PageDetails {
  double duration = 0;
  Microscopy microscopy;

  bool operator==(const PageDetails&) const = default;
};

/// What is said of a file, besides its first page's metadata.
struct FileDetails {
  Stack stack;
  std::vector<PageDetails> pages;  ///< Empty if none has any.
  std::vector<std::string> notes;
};

/// All pages of a file as one image, with the first page's metadata.
struct WholeFile {
  Page page;
  FileDetails details;
};

/// The memory of one call: what it keeps, and what its decoders need only while they work.
class ReadBudget {
 public:
  explicit ReadBudget(std::int64_t limit) : limit_(limit) {}

  /// Throws unless all that is kept fits beside the hungriest decoder so far. So whether a list is
  /// refused does not depend on the order in which threads come.
  void keep(std::int64_t bytes, std::int64_t decoder_bytes = 0);
  void release(std::int64_t bytes);
  /// Runs `decode` once there is room for its decoder beside those that are working.
  Page when_room(std::int64_t decoder_bytes, const std::function<Page()>& decode);

  /// These two are for times when no decoder works.
  [[nodiscard]] std::int64_t room() const { return limit_ - kept_; }
  [[nodiscard]] int decoders_that_fit(int wanted) const;

 private:
  const std::int64_t limit_;
  std::mutex mutex_;
  std::condition_variable decoder_done_;
  std::int64_t kept_ = 0;
  std::int64_t working_ = 0;
  std::int64_t hungriest_ = 0;
};

/// Reads a list, a part at a time. Each worker has one file open.
class ListReader {
 public:
  /// `options.max_memory` covers all parts together. With 0 `threads`, all are used.
  ListReader(const ReadOptions& options, int threads, bool with_metadata);

  /// The part's JPEGs are one batch, if a GPU decodes them. `copied_bytes` is what the caller
  /// allocated to hold the origins. Throws the error of the first file that fails.
  std::vector<WholeFile> read(std::span<const Origin> origins, std::int64_t copied_bytes);

  [[nodiscard]] std::int64_t room() const { return budget_.room(); }

 private:
  struct Task;

  void start(const Origin& origin, Task& task);
  void decode_batch(std::span<const Origin> origins, std::span<Task> tasks);

  ReadOptions options_;
  int threads_;
  bool with_metadata_;
  ReadBudget budget_;
};

}  // namespace pixfuse::python
