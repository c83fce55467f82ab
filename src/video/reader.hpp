#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "core/fork.hpp"
#include "pixfuse/error.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/pipeline.hpp"
#include "pixfuse/video.hpp"
#include "video/feed.hpp"
#include "video/file_input.hpp"
#include "video/geometry.hpp"

namespace pixfuse {

namespace video {

/// How far a reader has come. A writer shares it, and may outlive the reader.
struct Progress {
  std::atomic<double> first_time = 0;   ///< Of the first frame that was given.
  std::atomic<bool> exhausted = false;  ///< Whether the source's own last frame has been read.
  /// What the last frame was made of, unless the source is live. Only for the reader's own thread.
  Picture latest;
  Transform turn = kIdentity;  ///< From there to the frame as it was given.
};

}  // namespace video

struct VideoReader::State : OwnedByProcess<State> {
  /// `file` is what `decoder` reads, if it reads a file or a pipe.
  State(std::string name, std::unique_ptr<video::Decoder> decoder,
        std::shared_ptr<video::FileInput> file, bool live, const VideoReadOptions& options);

  /// Throws in a forked child, which lacks the feed's thread.
  video::Feed& own_feed();
  std::optional<video::Feed::Entry> take();
  void store(const video::Picture& picture, const View& into);

  std::string name;
  std::shared_ptr<video::FileInput> file;
  bool live;
  VideoReadOptions options;
  video::Traits traits;  ///< Of the frames as they are given, so after any turn.
  Format format;
  std::shared_ptr<video::Progress> progress = std::make_shared<video::Progress>();

  std::optional<Prepared> turn;
  std::optional<Image> stored;   ///< Before the turn.
  std::optional<Image> upright;  ///< For callers who give no host memory of their own.
  std::optional<video::Feed> feed;
};

namespace video {

/// Runs `work`, and puts `name` before the message of any error.
template <class Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.reworded(name + ": " + error.what());
  }
}

}  // namespace video
}  // namespace pixfuse
