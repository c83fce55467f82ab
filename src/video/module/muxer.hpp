#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "video/module/av.hpp"
#include "video/module/iso_fragments.hpp"
#include "video/module/iso_metadata.hpp"
#include "video/module/output.hpp"

namespace pixfuse::video {

/// Writes streams into a container.
class Muxer {
 public:
  /// With no file, it writes into memory.
  Muxer(std::FILE* file, const std::string& extension);

  [[nodiscard]] AVFormatContext& container() const { return *container_; }
  [[nodiscard]] const AVOutputFormat& format() const { return *container_->oformat; }
  /// Whether it is MP4 or MOV.
  [[nodiscard]] bool is_iso() const;
  [[nodiscard]] bool is_matroska() const;
  [[nodiscard]] bool can_seek() const { return output_.can_seek(); }
  [[nodiscard]] bool holds(AVCodecID codec) const;
  /// Whether it takes this stream's packets as they are.
  [[nodiscard]] bool can_copy(const AVStream& stream) const;
  /// Sets what the container needs of an encoder that is yet to be opened.
  void configure(AVCodecContext& encoder) const;

  /// For packets that are copied from another container.
  AVStream& add_stream(const AVCodecParameters& codec, AVRational tick);
  /// Of an opened encoder.
  AVStream& add_stream(const AVCodecContext& encoder);
  /// An option of FFmpeg's muxer, for `start`.
  Dictionary& options() { return options_; }
  /// Makes these boxes part of the result. Streams must then have the numbers of their sources.
  void graft(IsoMetadata& boxes);
  /// Keeps the file playable at all times, up to the last moments of this stream.
  void record(const AVStream& video) { recorded_ = &video; }

  /// Comes after all the above.
  void start();
  /// Takes the packet, whose times are in units of `tick`.
  void write(AVPacket& packet, AVRational tick, const AVStream& stream);
  void finish();
  /// What was written into memory.
  std::string take_bytes() { return output_.release(); }

 private:
  void keep_in_order(AVPacket& packet);
  void write_recorded(AVPacket& packet, const AVStream& stream);
  [[nodiscard]] std::string fragmented_movie() const;
  void finish_iso();

  std::string extension_;
  Output output_;
  Owned<AVFormatContext, avformat_free_context> container_;
  Dictionary options_;
  std::vector<std::int64_t> last_stamps_;  ///< By stream.

  IsoMetadata* boxes_ = nullptr;
  std::int64_t samples_start_ = 0;

  const AVStream* recorded_ = nullptr;
  std::optional<IsoFragments> fragments_;
  double flushed_until_ = 0;  ///< In seconds.
};

}  // namespace pixfuse::video
