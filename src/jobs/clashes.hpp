// The checks, before any work, that no output takes the place of another file.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jobs/context.hpp"
#include "jobs/numbered_frames.hpp"
#include "jobs/tasks.hpp"

namespace pixfuse::jobs {

/// A list of paths that are made on demand, since there may be millions.
using PathAt = std::function<std::string(std::size_t)>;

/// Finds a file among many under any of its names, through hard and symbolic links.
class FileIndex {
 public:
  /// `-` is standard input.
  FileIndex(std::size_t count, const PathAt& path_at);

  /// Which of them the path leads to. Here `-` is standard output.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& output) const;

 private:
  std::vector<std::pair<std::pair<dev_t, ino_t>, std::size_t>> files_;
};

/// Two of the paths that lead to one place, whether or not it exists. Empty paths do not count.
std::optional<std::pair<std::size_t, std::size_t>> find_clash(std::size_t count,
                                                              const PathAt& path_at);

/// Refuses tasks that would write one file twice, or overwrite an input or operand under any name.
void check_no_clashes(const Tasks& tasks, const NumberedFrames& frames, const Job& job);

/// Refuses tasks whose derived names would replace files that are not pixfuse's own.
void check_no_strangers(Tasks& tasks, const JobContext& context);

/// For the first of so many such files.
[[noreturn]] void refuse_strangers(const std::string& first, std::size_t count);

}  // namespace pixfuse::jobs
