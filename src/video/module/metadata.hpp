// A clip's tags, chapters and side data, as FFmpeg hands them from one container to another.
#pragma once

#include "video/module.hpp"
#include "video/module/muxer.hpp"
#include "video/module/original.hpp"
#include "video/module/remarks.hpp"

namespace pixfuse::video {

class Metadata {
 public:
  /// Copies what belongs to the whole clip into `muxer`. All four must outlive it.
  Metadata(const EncodeRequest& request, Original& original, Muxer& muxer, Remarks& remarks);

  /// Whether the source's boxes pass into the result, so that any data track can.
  [[nodiscard]] bool grafts() const { return boxes_.has_value(); }
  /// Whether a track other than sound and video may say where the clip was filmed.
  bool may_hold_location(const AVStream& from);

  /// Copies a track's tags and disposition.
  void describe(const AVStream& from, AVStream& to);
  /// The same, and side data, for the video that is encoded anew.
  void describe_video(const AVCodecContext& encoder, AVStream& to);

 private:
  void copy_tags(const AVDictionary* from, AVDictionary*& to, bool of_video);
  void copy_chapters();
  void copy_programme();
  void audit_container();

  const EncodeRequest& request_;
  Original& original_;
  Muxer& muxer_;
  Remarks& remarks_;
  std::optional<IsoMetadata> boxes_;
};

}  // namespace pixfuse::video
