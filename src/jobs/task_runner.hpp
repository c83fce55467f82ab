#pragma once

#include <exception>
#include <functional>
#include <map>
#include <mutex>

#include "jobs/open_task.hpp"

namespace pixfuse::jobs {

/// Takes one input to its outputs, on the workers that it is given. Each frame goes through three
/// phases, on one worker:
///
///   admit     plan it, and wait for its memory    one frame at a time, in order
///   process   decode it, and run the pipeline     many pages at once, each with a source
///   deliver   write it, and report its values     one frame at a time, in order
///
/// A page that is ready before its turn is left for the worker who delivers the one before it. As
/// memory is granted in order, a page never waits for memory that a later page holds.
///
/// Video keeps to one worker, while one thread decodes ahead of it and another encodes behind. Its
/// codecs hold their memory between frames, and so it has one lease for all.
class TaskRunner {
 public:
  TaskRunner(const JobContext& context, std::size_t index)
      : context_(context), index_(index), is_video_(context.tasks.involves_video(index)) {}

  [[nodiscard]] std::size_t index() const { return index_; }
  /// Once it is, the reporter has been told.
  [[nodiscard]] bool is_over() const;

  /// Whether a frame can be started, with fewer than `limit` under way. If so, the caller must call
  /// `work`.
  bool try_claim(int limit);

  /// Does the frame that was claimed, or all of a video. Calls `on_vacancy` when another page could
  /// be claimed. Failures go to the reporter.
  void work(const std::function<void()>& on_vacancy);

 private:
  struct Outcome {
    MemoryBudget::Lease lease;
    std::optional<FrameResult> result;  ///< Empty if the source had ended.
    std::exception_ptr failure;
  };

  void open();
  [[nodiscard]] std::unique_ptr<Source> take_source();
  [[nodiscard]] MemoryBudget::Lease lease_for(const FramePlan& plan);
  void process(std::int64_t position, Outcome& outcome, const std::function<void()>& on_vacancy);
  void deliver(std::int64_t position, Outcome outcome);
  /// Claims a video's next frame, once its values can be reported. False if there is none.
  bool go_on();
  [[nodiscard]] bool has_frames_left() const { return next_frame_ < frames_ && !failing_; }

  const JobContext& context_;
  const std::size_t index_;
  const bool is_video_;

  MemoryBudget::Lease video_lease_;
  std::int64_t video_bytes_ = 0;

  mutable std::mutex mutex_;
  std::int64_t frames_ = 1;  ///< For video, one more than there are, once that is known.
  std::int64_t next_frame_ = 0;
  std::int64_t delivered_ = 0;
  bool admitting_ = false;
  bool delivering_ = false;
  bool failing_ = false;
  bool over_ = false;
  int sources_ = 1;
  bool may_add_sources_ = true;
  std::vector<std::unique_ptr<Source>> idle_sources_;
  std::map<std::int64_t, Outcome> early_;
  std::exception_ptr failure_;  ///< The first, in the order of the frames.

  std::optional<OpenTask> task_;  ///< Set while the first frame is admitted.
};

}  // namespace pixfuse::jobs
