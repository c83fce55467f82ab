#pragma once

#include <memory>

#include "pixfuse/video.hpp"
#include "run/context.hpp"

namespace pixfuse::cli {

/// The output of a task that involves video: a clip, the pages of one file, or numbered images.
/// Dropping it before `commit` leaves no unfinished file.
class FrameSink {
 public:
  /// It is made before the input is read.
  static std::unique_ptr<FrameSink> open(const RunContext& context, std::size_t index,
                                         const Task& task);
  virtual ~FrameSink() = default;

  /// About how many bytes writing such frames takes.
  [[nodiscard]] virtual std::int64_t memory(const Format& result) const = 0;
  /// `clip` is where the frame came from, or null.
  virtual void add(const ConstView& result, const VideoFrame& frame, const VideoReader* clip) = 0;
  virtual void commit() = 0;
};

}  // namespace pixfuse::cli
