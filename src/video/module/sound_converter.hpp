#pragma once

#include <cstdint>

#include "video/module/av.hpp"
#include "video/module/muxer.hpp"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

namespace pixfuse::video {

/// Encodes a sound track anew, in a codec that the container holds.
class SoundConverter {
 public:
  SoundConverter(const AVStream& from, AVCodecID codec, Muxer& muxer);

  [[nodiscard]] AVStream& stream() const { return *to_; }
  /// Null ends the track. Sound before time 0 is cut off, and gaps are filled with silence.
  void write(const AVPacket* packet);

 private:
  void open_encoder(AVCodecID codec);
  void start_resampler(const AVFrame& like);
  /// Null takes what the resampler still holds.
  void resample(const AVFrame* frame);
  [[nodiscard]] Frame blank(int samples) const;
  void send(const AVFrame* frame);

  Muxer& muxer_;
  Codec decoder_;
  Codec encoder_;
  AVStream* to_ = nullptr;
  Owned<SwrContext, swr_free> resampler_;
  Frame resampled_kind_{allocated(av_frame_alloc())};  ///< What the resampler was set up for.
  Owned<AVAudioFifo, av_audio_fifo_free> samples_;     ///< Until they fill a frame of the encoder.
  std::int64_t sent_ = 0;                              ///< In samples.
  Packet packet_{allocated(av_packet_alloc())};
};

}  // namespace pixfuse::video
