// Finds the files that have the names of a job's numbered frames.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "jobs/numbered_name.hpp"
#include "jobs/tasks.hpp"

namespace pixfuse::jobs {

/// Each folder is listed once, and each name is looked up once, however many clips there are.
class NumberedFrames {
 public:
  explicit NumberedFrames(const Tasks& tasks);

  /// The frames that have a file already, in order. `pattern` is a route's output.
  [[nodiscard]] const std::vector<std::int64_t>& existing(const std::string& pattern) const;

  /// The input of another route that could give a frame a path of this one. Null if there is none.
  [[nodiscard]] const std::string* clip_that_names(const Route& route) const;

 private:
  struct Pattern {
    NumberedName name;  ///< With the real path of its folder.
    std::string clip;
    std::vector<std::int64_t> existing = {};
  };

  /// Calls `take` with each pattern that gives this real path, and the frame for which it does.
  template <class Take>
  void match(const std::string& path, Take take) const;

  std::map<std::string, Pattern> patterns_;              ///< By the routes' outputs.
  std::multimap<std::string, Pattern*> without_number_;  ///< By `NumberedName::without_number`.
};

}  // namespace pixfuse::jobs
