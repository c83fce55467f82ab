#pragma once

#include <atomic>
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

namespace pixfuse::video {

/// The extension that names a clip's container: the one that is given, or else that of the path.
/// Throws if there is no such container.
std::string container_of(const std::filesystem::path& path, std::string extension);

/// Encodes frames into a stream, on a thread of its own. Whoever owns the stream gives the file its
/// name. Errors do not name the file.
class ClipWriter {
 public:
  enum class Purpose {
    new_file,
    replacement,  ///< It takes its source's place, so it keeps that file's codec and metadata.
    recording,  ///< It cannot be made again, so what has been written plays even with no `finish`.
  };

  /// `options.extension` comes from `container_of`. `open` is called once the format has passed.
  ClipWriter(const Format& format, const VideoWriteOptions& options, Purpose purpose,
             const std::function<std::FILE*()>& open);

  /// What `options.source` holds that its replacement would not, as in "a second video track".
  static std::vector<std::string> losses(const Format& format, const VideoWriteOptions& options);

  /// At the constant rate.
  void write(const ConstView& frame) { write(frame, next_time_, 0); }
  void write(const ConstView& frame, double time, double duration);
  void finish();

  [[nodiscard]] std::vector<std::string> notes() const;
  /// Whether the clip says where it was filmed.
  [[nodiscard]] bool has_location() const { return has_location_; }

 private:
  /// Adds what the source hands on.
  void follow(const VideoReader::State& source, const VideoWriteOptions& options,
              EncodeRequest& request);
  void check_open() const;

  int threads_;
  double frame_time_ = 0;
  bool empty_ = true;
  double next_time_ = 0;
  bool finished_ = false;
  bool has_location_ = false;
  std::shared_ptr<const std::atomic<bool>> source_exhausted_;
  std::vector<std::string> notes_;
  std::optional<Adapter> adapter_;
  PictureFormat picture_format_;
  PicturePool pool_;
  std::optional<Drain> drain_;
};

}  // namespace pixfuse::video
