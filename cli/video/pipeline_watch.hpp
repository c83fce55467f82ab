#pragma once

#include <chrono>
#include <string>

namespace pixfuse::cli {

/// Notices when a pipeline that was given as `@FILE` has changed, in that file or in one it names.
/// It looks at what the files mean, so it works with any editor's way of saving, on any file
/// system.
class PipelineWatch {
 public:
  explicit PipelineWatch(std::string argument);

  /// Cheap enough for every frame. True once for each change, when two looks in a row agree: a file
  /// that is being saved is empty or partial for a moment.
  bool has_changed();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string look() const;

  std::string argument_;
  bool watching_;
  std::string taken_;
  std::string seen_;
  Clock::time_point looked_at_ = Clock::now();
};

}  // namespace pixfuse::cli
