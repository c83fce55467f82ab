#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "video/module/demuxer.hpp"
#include "video/module/metadata.hpp"
#include "video/module/muxer.hpp"
#include "video/module/remarks.hpp"
#include "video/module/sound_converter.hpp"

namespace pixfuse::video {

/// Carries a clip's other tracks into a new container: its sound, and with its metadata also its
/// subtitles, attachments and data. It reads the clip a second time, in step with the encoder, so
/// nothing piles up however far the decoder runs ahead.
class Tracks {
 public:
  /// `metadata` is null unless that is kept. All four must outlive it.
  Tracks(const EncodeRequest& request, Metadata* metadata, Muxer& muxer, Remarks& remarks);

  /// Adds the clip's tracks with a number below `end` to the muxer, unless they have been added.
  /// The remarks say which ones cannot be copied as they are.
  void add_until(int end);

  /// Makes this time of the clip the output's 0.
  void start_at(double time) { origin_ = time; }
  /// Writes what starts before this time of the output.
  void write_until(double time);
  void finish();
  /// Goes through all packets without writing any, for the remarks.
  void rehearse();

 private:
  struct Track {
    const AVStream* to = nullptr;  ///< Null for what is left out.
    std::unique_ptr<SoundConverter> converter = {};
    std::optional<std::int64_t> first_stamp = {};  ///< Of all its packets, copied or not.
    std::optional<std::int64_t> last_stamp = {};
    std::int64_t due = 0;     ///< The stamp of a packet that has none.
    std::int64_t played = 0;  ///< The sum of its packets' durations.
  };

  /// These give null for a track that is left out.
  AVStream* add_sound(const AVStream& from, Track& track);
  AVStream* add_other(const AVStream& from);
  /// Whether a track would lose step in a container that plays its packets back to back.
  [[nodiscard]] bool has_gaps(const AVStream& track) const;
  /// Whether a packet of this track lies before the output's start, and is to be left out.
  [[nodiscard]] bool is_cut_off(const Track& track, const AVPacket& packet, AVRational tick) const;
  /// Reads the next packet to copy, with the output's times. False at the end.
  bool fetch();

  const EncodeRequest& request_;
  Metadata* metadata_;
  Muxer& muxer_;
  Remarks& remarks_;
  Demuxer demuxer_;
  std::vector<Track> tracks_;  ///< By the clip's own numbers.
  double origin_ = 0;
  Packet packet_{allocated(av_packet_alloc())};
  bool fetched_ = false;
  bool ended_ = false;
};

}  // namespace pixfuse::video
