#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "video/module.hpp"
#include "video/module/iso_box.hpp"
#include "video/module/remarks.hpp"

namespace pixfuse::video {

/// FFmpeg's muxer refuses most kinds of data track, but passes this one on untouched. So every data
/// track goes by this tag, until the graft gives it its own description back.
inline constexpr std::string_view kDataStandIn = "gpmd";

/// The boxes that describe an MP4 or MOV, on their way into a new one. FFmpeg carries few of them
/// over, so it writes only the samples and their tables, and the rest is grafted onto its index.
class IsoMetadata {
 public:
  /// Reads the source's boxes. Each one that the result will lack is a loss in `remarks`, unless it
  /// is a preview, or only says where samples lie.
  IsoMetadata(const EncodeRequest& request, int video_track, Remarks& remarks);

  /// The source's `ftyp` box, if that holds for the result.
  [[nodiscard]] const std::string& file_type() const { return file_type_; }
  [[nodiscard]] std::int64_t time_scale() const { return time_scale_; }
  /// Whether the video track has a `colr` box.
  [[nodiscard]] bool states_colours() const { return states_colours_; }
  /// The bytes that say what a track's samples hold.
  std::string description_of(int track);

  /// Completes a new `moov` box, whose tracks have the source's numbers. Gives its bytes, and those
  /// of the boxes that follow it.
  std::string graft(Box movie);

 private:
  void read_file(Input& file);
  void sift_track(Box& track, bool is_video);
  [[nodiscard]] bool keeps_description(const Box& sound_entry) const;
  void sift_video_entry(Box& track);
  /// Takes out of `parent` the metadata that the result must not have.
  void sift_metadata(Box& parent);
  bool keeps_user_data(Box& box);
  bool keeps_xmp(Box& box, std::size_t start);
  void sift_items(Box& meta);
  bool keeps_location();
  void lose(const Box& box);
  void allow_only(Box* parent, std::string_view types);

  Box* track_numbered(std::int64_t number);
  void graft_track(Box& track, const std::vector<std::int64_t>& numbers);

  EncodeRequest request_;
  int video_track_;
  Remarks& remarks_;
  Box movie_{"moov"};
  Box trailer_{""};  ///< Its children lay outside the `moov` box.
  std::string file_type_;
  std::int64_t time_scale_ = 0;
  bool same_dialect_ = false;  ///< QuickTime and MP4 spell some boxes differently.
  bool same_size_ = false;
  bool states_colours_ = false;
};

}  // namespace pixfuse::video
