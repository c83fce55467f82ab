#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "video/module/demuxer.hpp"
#include "video/module/muxer.hpp"
#include "video/module/sound_converter.hpp"

namespace pixfuse::video {

/// Carries a clip's sound tracks into a new container. It reads the clip a second time, in step
/// with the encoder, so nothing piles up however far the decoder runs ahead.
class Sound {
 public:
  /// Adds the tracks to `muxer`, and says in `notes` which ones cannot be copied as they are.
  Sound(std::shared_ptr<Input> clip, Muxer& muxer, std::vector<std::string>& notes);

  /// Makes this time of the clip the output's 0, and leaves out what ends before it.
  void cut_start(double time) { cut_ = time; }
  /// Writes what starts before this time of the output.
  void write_until(double time);
  void finish();

 private:
  struct Track {
    const AVStream* to = nullptr;  ///< Null for what is not sound.
    std::unique_ptr<SoundConverter> converter = {};
    std::optional<std::int64_t> last_stamp = {};
    std::int64_t due = 0;  ///< The stamp of a packet that has none.
  };

  /// Reads the next packet of sound, with the output's times. False at the end.
  bool fetch();

  Demuxer demuxer_;
  Muxer& muxer_;
  std::vector<Track> tracks_;  ///< By the clip's own numbers.
  std::optional<double> cut_;
  Packet packet_{allocated(av_packet_alloc())};
  bool fetched_ = false;
  bool ended_ = false;
};

}  // namespace pixfuse::video
