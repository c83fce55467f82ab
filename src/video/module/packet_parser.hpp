// What a coded frame's headers say about seeking, read without decoding it.
#pragma once

#include <string>
#include <string_view>

#include "video/module/av.hpp"

namespace pixfuse::video {

struct PacketKind {
  /// False if it may give other than the one frame that it seems to, or changes how later packets
  /// are decoded: a lone field, a placeholder, a new sequence header.
  bool is_regular = true;
  /// Whether decoding can start here, and gives this frame and all that are shown after it exactly.
  bool is_entry = false;
  bool is_idr = false;         ///< H.264's key frame that no later packet is shown before.
  bool is_mpeg_b = false;      ///< A B-frame of MPEG-1, 2 or 4, which is shown as it is decoded.
  bool is_disposable = false;  ///< Whether no other frame is predicted from it.
  bool is_shown = true;
};

/// Takes the packets of one stream, in order.
class PacketParser {
 public:
  /// Whether it is known where decoding can start in this codec.
  static bool knows(AVCodecID codec);

  explicit PacketParser(const AVStream& stream);

  PacketKind parse(const AVPacket& packet);

  /// Whether HEVC has shown temporal layers, so that no frame of it is sure to be disposable.
  [[nodiscard]] bool has_layers() const { return has_layers_; }

 private:
  /// What is gathered from the units of a packet.
  struct Headers {
    std::string sequence;
    bool has_picture_set = false;
    int slices = 0;
  };

  /// These take a NAL unit, or what follows one of MPEG's start codes.
  void take_unit(std::string_view unit, Headers& headers, PacketKind& kind);
  void take_hevc(std::string_view unit, Headers& headers, PacketKind& kind);
  void take_units(std::string_view bytes, PacketKind& kind);
  void check_h264_picture(const AVPacket& packet, PacketKind& kind);

  AVCodecID codec_;
  std::size_t length_bytes_ = 0;  ///< Before each NAL unit; 0 if they have start codes.
  Codec context_;                 ///< These two are for H.264.
  Owned<AVCodecParserContext, av_parser_close> parser_;

  bool has_entry_ = false;
  std::string sequence_;           ///< The sequence headers in the packets up to the first entry.
  bool has_picture_sets_ = false;  ///< Whether a later packet held a picture parameter set.
  bool has_layers_ = false;
};

}  // namespace pixfuse::video
