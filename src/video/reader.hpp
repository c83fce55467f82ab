#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/fork.hpp"
#include "core/out_of_memory.hpp"
#include "pixfuse/error.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/pipeline.hpp"
#include "pixfuse/video.hpp"
#include "video/feed.hpp"
#include "video/file_input.hpp"
#include "video/geometry.hpp"
#include "video/seeker.hpp"

namespace pixfuse {

namespace video {

/// How far a reader has come. A writer shares it, and may outlive the reader.
struct Progress {
  std::atomic<double> first_time = 0;   ///< Of the first frame that was given.
  std::atomic<bool> exhausted = false;  ///< Whether the source's own last frame has been read.
  std::atomic<double> stride = 1;       ///< How many frames there are for each that is given.
  std::atomic<double> done = 0;         ///< As `Picker::Pick::progress`.
  /// What the last frame was made of, unless the source is live. Only for the reader's own thread.
  Picture latest;
  Transform turn = kIdentity;  ///< From there to the frame as it was given.
};

}  // namespace video

struct VideoReader::State : OwnedByProcess<State> {
  /// `file` is what `decoder` reads, if it reads a file or a pipe.
  State(std::string name, std::unique_ptr<video::Decoder> decoder,
        std::shared_ptr<video::FileInput> file, bool live, const VideoReadOptions& options);

  /// A file's starts on first use. Throws in a forked child, which lacks its thread.
  video::Feed& own_feed();
  std::optional<video::Feed::Entry> take();
  void store(const video::Picture& picture, const View& into);

  [[nodiscard]] bool is_seekable() const { return !live && file->size(); }
  /// Throws unless it is that, or in a forked child.
  video::Seeker& own_seeker();
  /// Runs `work` with that, as `Seeker::consistently` does, and names the clip in its errors.
  template <class Work>
  auto seeking(const Work& work) {
    video::Seeker& own = own_seeker();
    return prefixing_errors(name + ": ",
                            [&] { return own.consistently([&] { return work(own); }); });
  }
  // These two are for within `seeking`.
  void store_frame(std::int64_t index, const View& into);
  Image stack_of(const std::vector<std::int64_t>& indices);

  std::string name;
  std::shared_ptr<video::FileInput> file;
  bool live;
  VideoReadOptions options;
  FrameRange range;  ///< What `read` gives.
  bool has_given = false;
  video::Traits traits;  ///< Of the frames as they are given, so after any turn.
  Format format;
  std::shared_ptr<video::Progress> progress = std::make_shared<video::Progress>();

  std::optional<Prepared> turn;
  std::optional<Image> stored;            ///< Before the turn.
  std::optional<Image> upright;           ///< For callers who give no host memory of their own.
  std::unique_ptr<video::Seeker> seeker;  ///< Until the feed takes it, and again once it is needed.
  std::optional<video::Feed> feed;
};

namespace video {

/// What the library needs of a reader, beyond its public calls.
struct ReaderAccess {
  static VideoReader::State& state(const VideoReader& clip) { return *clip.state_; }
  /// From bytes, which errors call by this name.
  static VideoReader open(std::span<const std::byte> bytes, const std::string& name,
                          const VideoReadOptions& options);
  /// Makes `read` give these frames. Call it before any.
  static void pick(VideoReader& clip, const FrameRange& range);
};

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
