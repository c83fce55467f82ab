#pragma once

#include <optional>
#include <string>

#include "pixfuse/image.hpp"
#include "pixfuse/pipeline.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::cli {

/// The clip of `live --record`. Results keep their own times, so dropped frames do not speed it up.
class Recorder {
 public:
  Recorder(const std::string& path, const Format& result, const VideoWriteOptions& options);

  /// Readies it for the results of a new pipeline, which are fitted to the first one's format.
  void expect(const Format& result);
  void add(const ConstView& result, const VideoFrame& frame);
  /// The next frame follows the last one at once.
  void pause() { paused_ = end_.has_value(); }
  /// Prints the writer's notes. With no frame, no file is made.
  void finish();

 private:
  Format format_;
  VideoWriter writer_;
  std::optional<Prepared> fit_;
  std::optional<Image> fitted_;
  std::optional<double> end_;  ///< Of the last frame, in the source's time.
  double skipped_ = 0;         ///< Seconds of the source that pauses have left out.
  bool paused_ = false;
};

}  // namespace pixfuse::cli
