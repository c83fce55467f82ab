#pragma once

#include <cstdio>
#include <string>

#include "video/module/av.hpp"

namespace pixfuse::video {

/// Writes streams into a container, in a file that is already open.
class Muxer {
 public:
  Muxer(std::FILE* file, const std::string& extension);

  [[nodiscard]] const AVOutputFormat& format() const { return *container_->oformat; }
  [[nodiscard]] bool holds(AVCodecID codec) const;
  /// Sets what the container needs of an encoder that is yet to be opened.
  void configure(AVCodecContext& encoder) const;

  AVStream& add_stream(const AVCodecParameters& codec, AVRational tick);
  /// Of an opened encoder.
  AVStream& add_stream(const AVCodecContext& encoder);

  /// Comes after the last `add_stream`.
  void start();
  /// Takes the packet, whose times are in units of `tick`.
  void write(AVPacket& packet, AVRational tick, const AVStream& stream);
  void finish();

 private:
  Io io_;
  Owned<AVFormatContext, avformat_free_context> container_;
};

}  // namespace pixfuse::video
