#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pixfuse/video.hpp"
#include "video/adapter.hpp"
#include "video/drain.hpp"
#include "video/module.hpp"
#include "video/sample_keeper.hpp"
#include "video/srgb_converter.hpp"

namespace pixfuse::video {

/// The extension that names a clip's container: the one that is given, or else that of the path.
/// Throws if there is no such container.
std::string container_of(const std::filesystem::path& path, std::string extension);

/// Encodes frames into a stream, on a thread of its own. Whoever owns the stream gives the file its
/// name. Errors do not name the file.
class ClipWriter {
 public:
  using Purpose = video::Purpose;

  /// `options.extension` comes from `container_of`. `open` is called once the format has passed.
  ClipWriter(const Format& format, const VideoWriteOptions& options, Purpose purpose,
             const std::function<std::FILE*()>& open);

  /// What `options.source` holds that its replacement would not, as in "a second video track".
  static std::vector<std::string> losses(const Format& format, const VideoWriteOptions& options);
  /// Finds the `frame_loss` of such a replacement without writing it. Empty unless it is lossless.
  static std::optional<SampleKeeper> rehearsal(const Format& format,
                                               const VideoWriteOptions& options);

  /// At the constant rate, from the time of the source's first frame.
  void write(const ConstView& frame);
  void write(const ConstView& frame, double time, double duration);
  void finish();

  [[nodiscard]] std::vector<std::string> notes() const;
  /// What a replacement lacks of the frames so far, which no header could tell.
  [[nodiscard]] std::optional<std::string> frame_loss() const {
    return keeper_ ? keeper_->loss() : std::nullopt;
  }
  /// Whether the clip says where it was filmed.
  [[nodiscard]] bool has_location() const { return has_location_; }

 private:
  /// What the source cannot hand on is added to `notes`.
  static EncodeRequest request_for(const Format& format, const VideoWriteOptions& options,
                                   Purpose purpose, std::vector<std::string>& notes);
  static void follow(const VideoReader::State& source, const VideoWriteOptions& options,
                     EncodeRequest& request, std::vector<std::string>& notes);
  static SampleKeeper keeper_for(const Encoder& encoder, const VideoWriteOptions& options);
  void check_open() const;
  /// The frame as `to_picture` takes it, in the colours that the clip is tagged with.
  ConstView adapted(const ConstView& frame);

  int threads_;
  double frame_time_ = 0;
  bool empty_ = true;
  double next_time_ = 0;
  bool finished_ = false;
  bool has_location_ = false;
  std::shared_ptr<const Progress> progress_;  ///< Of a source whose times are kept.
  std::vector<std::string> notes_;
  std::optional<Adapter> adapter_;
  bool has_source_colours_ = false;  ///< Whether the source's tags stand for the frames' profile.
  Profile hdr_profile_;              ///< Of the first frame, if the clip's tags stand for it.
  SrgbConverter to_srgb_{threads_};
  bool has_converted_ = false;
  PictureFormat picture_format_;
  PicturePool pool_;
  std::optional<SampleKeeper> keeper_;  ///< Only for a replacement.
  std::optional<Drain> drain_;
};

}  // namespace pixfuse::video
