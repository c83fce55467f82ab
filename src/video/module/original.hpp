#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "video/module/demuxer.hpp"

namespace pixfuse::video {

/// The clip that a new one is to resemble: its streams, its first frame, and what a pass over its
/// packets shows.
class Original {
 public:
  struct Survey {
    double bits_per_frame = 0;
    bool only_key_frames = true;
    bool has_block_additions = false;  ///< Matroska keeps alpha and HDR10+ in them.
  };

  /// `hint` is the extension of its name, with the dot.
  Original(std::function<std::shared_ptr<Input>()> open, std::string hint);

  [[nodiscard]] const Demuxer& demuxer() const { return demuxer_; }
  [[nodiscard]] const AVStream& video() const { return video_; }
  [[nodiscard]] const AVFrame& first_frame() const { return *first_frame_; }
  /// The codec's own header, and the packets up to the first frame.
  [[nodiscard]] const std::string& first_bytes() const { return first_bytes_; }
  [[nodiscard]] bool says_lossless() const { return says_lossless_; }
  /// The extension that writes its container. Empty if none does.
  [[nodiscard]] const std::string& extension() const { return extension_; }

  /// These two read it again, from its start.
  [[nodiscard]] std::shared_ptr<Input> open() const { return open_(); }
  [[nodiscard]] Demuxer demux() const { return {open_(), hint_}; }
  /// Reads the whole clip on first use, and decodes nothing.
  const Survey& survey();
  /// Searches the packets of a track of text.
  [[nodiscard]] bool states_location(const AVStream& track, const Inspector& inspector) const;

 private:
  void decode_first_frame();

  std::function<std::shared_ptr<Input>()> open_;
  std::string hint_;
  Demuxer demuxer_;
  const AVStream& video_;
  Frame first_frame_{allocated(av_frame_alloc())};
  std::string first_bytes_;
  bool says_lossless_ = false;
  std::string extension_;
  std::optional<Survey> survey_;
};

}  // namespace pixfuse::video
