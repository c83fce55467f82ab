#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "video/module/av.hpp"
#include "video/module/output.hpp"

namespace pixfuse::video {

/// Keeps an MP4 or MOV playable while it is written, although its index comes only at the end.
///
/// FFmpeg writes an ordinary file. Between its samples go the headers that make each frame a movie
/// fragment, and that is how the file reads until it is finished:
///
///     unfinished   ftyp  free  moov  moof mdat  moof mdat ...
///     finished     ftyp  mdat...............................  moov
///
/// Only the frames are indexed meanwhile. Other tracks come from a file, which can be read again.
class IsoFragments {
 public:
  /// `movie` is the `moov` box of a fragmented file that has only the video track. It follows the
  /// header of the `mdat` box, which the muxer has just written.
  IsoFragments(Output& output, std::string_view movie);

  /// Calls `write`, which appends the packet's data.
  void add(const AVPacket& packet, bool is_frame, const std::function<void()>& write);

 private:
  Output& output_;
  std::uint32_t count_ = 0;
  std::optional<std::int64_t> first_stamp_;
};

}  // namespace pixfuse::video
