// Keeps one output of a run from replacing another.
#pragma once

#include <mutex>
#include <string>
#include <unordered_set>

#include "jobs/errors.hpp"
#include "jobs/provenance.hpp"

namespace pixfuse::jobs {

/// The checks before the work cannot see every clash between destinations: a link may lead to a
/// folder that the run makes, and numbered names may meet at only a few frames.
class Claims {
 public:
  /// Throws if the place that the path leads to has been claimed before. Many threads may call it.
  void claim(const std::string& path) {
    const Fingerprint place = of_text(real_path(path).native());
    const std::scoped_lock lock(mutex_);
    if (!places_.insert(place).second)
      refuse("another output of this run has that place; give each a folder or name of its own");
  }

 private:
  std::mutex mutex_;
  std::unordered_set<Fingerprint> places_;
};

}  // namespace pixfuse::jobs
