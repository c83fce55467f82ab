#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pixfuse/video.hpp"
#include "run/context.hpp"

namespace pixfuse::cli {

/// The frames of a task that involves video, as far as `--frames` wants them: those of a clip, or
/// the pages of images.
class FrameSource {
 public:
  static std::unique_ptr<FrameSource> open(const RunContext& context, const Task& task);
  virtual ~FrameSource() = default;

  /// Empty at the end. Its image is overwritten by the next call.
  virtual std::optional<VideoFrame> next() = 0;
  /// The one that the last frame came from.
  [[nodiscard]] virtual const std::string& file() const = 0;
  /// From 0 to 1; always 0 if the length is not known.
  [[nodiscard]] virtual double progress() const = 0;
  /// Null for images.
  [[nodiscard]] virtual const VideoReader* clip() const = 0;
};

}  // namespace pixfuse::cli
