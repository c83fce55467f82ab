#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pixfuse/pipeline.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::jobs {

/// The clip of `live --record`. A camera cannot be replayed, so the file has a visible name from
/// the start, and plays up to its last seconds whatever becomes of the process. It takes its own
/// name when it is finished. Results keep their times, so dropped frames do not speed it up.
class Recording {
 public:
  struct Settings {
    std::string path;
    std::string save;    ///< As for `Job::save`.
    std::string source;  ///< What `reader` was opened with.
    const VideoReader& reader;
    const Pipeline& pipeline;  ///< The first one, which settles the pixel shape.
    const Options& options;    ///< Of that pipeline.
  };

  Recording(const Settings& settings, const Format& result);
  ~Recording();

  /// Where it lies until then. Empty for a pipe.
  [[nodiscard]] std::string unfinished_name() const;

  /// Readies it for the results of a new pipeline, which are fitted to the first one's format.
  void expect(const Format& result);
  void add(const ConstView& result, const VideoFrame& frame);
  /// The next frame follows the last one at once.
  void pause();
  /// Gives the writer's notes. With no frame, no file is made.
  std::vector<std::string> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pixfuse::jobs
