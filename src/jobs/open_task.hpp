// What happens to a task before and after its frames are computed, on whichever device that is.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "jobs/context.hpp"
#include "jobs/sink.hpp"
#include "pixfuse/internal/frame_work.hpp"
#include "video/frame_picks.hpp"

namespace pixfuse::jobs {

/// All that is known about a frame before it is decoded.
struct FramePlan {
  std::shared_ptr<const FrameWork> work;
  std::vector<Metadata> metadata;  ///< For each image.
  std::int64_t reading_bytes = 0;  ///< With the pipeline's own.
  std::int64_t writing_bytes = 0;
  OperandFrames operands = {};

  [[nodiscard]] std::int64_t bytes() const { return reading_bytes + writing_bytes; }
};

struct FrameResult {
  Frame frame;
  std::vector<Metadata> metadata;  ///< For each image.
  std::vector<MemoryBudget::Buffer> images = {};
  std::vector<Measurements> measurements = {};
};

/// A task from the moment before its input is opened to the commit of its outputs. Planning and
/// delivering each take one frame at a time, in order, but may overlap each other.
class OpenTask {
 public:
  OpenTask(const JobContext& context, std::size_t index);

  [[nodiscard]] InputFile& file() { return file_; }
  [[nodiscard]] bool stores() const { return !sinks_.empty(); }

  [[nodiscard]] SourceOptions source_options() const;
  /// Only pages can have more than one. That of a clip must be there when a frame is delivered.
  [[nodiscard]] std::unique_ptr<Source> open_source();
  /// The pages to read, once a source of pages has been opened.
  [[nodiscard]] const video::FramePicks& pages() const { return *pages_; }

  /// Plans the source's next frame, and sets the size of its draft. Empty if there is none. Throws
  /// if the frame does not suit the pipeline, an output's format or the memory.
  [[nodiscard]] std::optional<FramePlan> plan(Source& source);

  /// Writes the images, and reports the values.
  void deliver(FrameResult result);
  void commit();

 private:
  [[noreturn]] void fail_without_frames() const;
  [[nodiscard]] std::shared_ptr<const FrameWork> work_for(const Pipeline& pipeline,
                                                          const Format& input,
                                                          std::int64_t max_memory) const;

  const JobContext& context_;
  std::size_t index_;
  std::vector<Route> routes_;
  std::vector<std::unique_ptr<Sink>> sinks_;  ///< For each route.
  InputFile file_;
  bool has_source_ = false;
  std::optional<video::FramePicks> pages_;

  // Of the frame that was planned last.
  Format whole_;  ///< Without a draft's shrinking.
  std::shared_ptr<const FrameWork> work_;

  std::optional<double> progress_;  ///< Empty until a frame is delivered.
};

}  // namespace pixfuse::jobs
