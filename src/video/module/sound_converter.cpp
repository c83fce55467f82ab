#include "video/module/sound_converter.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>

namespace pixfuse::video {
namespace {

constexpr std::string_view kCannotConvert = "the sound cannot be converted (sound=false drops it)";

}  // namespace

SoundConverter::SoundConverter(const AVStream& from, AVCodecID codec, Muxer& muxer)
    : muxer_(muxer), decoder_(open_decoder(from, 1, false)) {
  open_encoder(codec);
  to_ = &muxer.add_stream(*encoder_);
  samples_.reset(
      allocated(av_audio_fifo_alloc(encoder_->sample_fmt, encoder_->ch_layout.nb_channels, 1)));
}

void SoundConverter::open_encoder(AVCodecID codec) {
  const AVCodec* kind = avcodec_find_encoder(codec);
  if (kind == nullptr || sample_formats(*kind).empty()) {
    fail(Category::unsupported, kCannotConvert, ": this FFmpeg has no encoder for ",
         avcodec_get_name(codec));
  }
  // Cameras record at odd rates, such as 11024, which no encoder takes.
  const std::span<const int> rates = sample_rates(*kind);
  const bool keeps_rate = rates.empty() || std::ranges::count(rates, decoder_->sample_rate) > 0;
  int code = 0;
  // Not every codec takes surround sound.
  for (const int channels : {decoder_->ch_layout.nb_channels, 2}) {
    encoder_.reset(allocated(avcodec_alloc_context3(kind)));
    encoder_->sample_fmt = sample_formats(*kind).front();
    encoder_->sample_rate = keeps_rate ? decoder_->sample_rate : 48000;
    encoder_->time_base = {1, encoder_->sample_rate};
    av_channel_layout_default(&encoder_->ch_layout, channels);
    muxer_.configure(*encoder_);
    if ((code = avcodec_open2(encoder_.get(), kind, nullptr)) >= 0) break;
  }
  check(code, kCannotConvert, Category::unsupported);
}

void SoundConverter::write(const AVPacket* packet) {
  // A packet that cannot be decoded leaves a gap, as it does in a player.
  avcodec_send_packet(decoder_.get(), packet);
  const Frame frame(allocated(av_frame_alloc()));
  while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
    AVChannelLayout& layout = frame->ch_layout;
    if (layout.order == AV_CHANNEL_ORDER_UNSPEC)
      av_channel_layout_default(&layout, layout.nb_channels);
    start_resampler(*frame);
    resample(frame.get());
  }
  if (packet == nullptr && resampler_) resample(nullptr);

  const int whole = encoder_->frame_size > 0 ? encoder_->frame_size : 1024;
  for (int held = 0; (held = av_audio_fifo_size(samples_.get())) >= (packet ? whole : 1);) {
    const Frame part = blank(std::min(held, whole));
    av_audio_fifo_read(samples_.get(), reinterpret_cast<void**>(part->extended_data),
                       part->nb_samples);
    part->pts = sent_;
    sent_ += part->nb_samples;
    send(part.get());
  }
  if (packet == nullptr) send(nullptr);
}

/// A broadcast may change its channels or rate between programmes. A resampler cannot follow that,
/// so a new one goes on where the last has ended.
void SoundConverter::start_resampler(const AVFrame& like) {
  AVFrame& kind = *resampled_kind_;
  if (resampler_) {
    if (like.format == kind.format && like.sample_rate == kind.sample_rate &&
        av_channel_layout_compare(&like.ch_layout, &kind.ch_layout) == 0) {
      return;
    }
    resample(nullptr);
  }
  kind.format = like.format;
  kind.sample_rate = like.sample_rate;
  check(av_channel_layout_copy(&kind.ch_layout, &like.ch_layout), kCannotConvert);
  resampler_.reset(allocated(swr_alloc()));
  check(swr_config_frame(resampler_.get(), blank(1).get(), &like), kCannotConvert);
  av_opt_set_double(resampler_.get(), "async", 1, 0);  // follow the times, by padding or cutting
  const std::int64_t made = sent_ + av_audio_fifo_size(samples_.get());
  av_opt_set_int(resampler_.get(), "first_pts",
                 av_rescale(made, like.sample_rate, encoder_->sample_rate), 0);
  check(swr_init(resampler_.get()), kCannotConvert);
}

void SoundConverter::resample(const AVFrame* frame) {
  if (frame != nullptr && frame->pts != AV_NOPTS_VALUE) {
    const AVRational tick = decoder_->pkt_timebase;
    const std::int64_t units = std::int64_t{frame->sample_rate} * encoder_->sample_rate;
    swr_next_pts(resampler_.get(), av_rescale(frame->pts, tick.num * units, tick.den));
  }
  const int most = swr_get_out_samples(resampler_.get(), frame == nullptr ? 0 : frame->nb_samples);
  const Frame out = blank(std::max(most, 1));
  check(swr_convert_frame(resampler_.get(), out.get(), frame), kCannotConvert);
  check(av_audio_fifo_write(samples_.get(), reinterpret_cast<void**>(out->extended_data),
                            out->nb_samples),
        kCannotConvert);
}

Frame SoundConverter::blank(int samples) const {
  Frame frame(allocated(av_frame_alloc()));
  frame->format = encoder_->sample_fmt;
  frame->sample_rate = encoder_->sample_rate;
  frame->nb_samples = samples;
  check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout), kCannotConvert);
  check(av_frame_get_buffer(frame.get(), 0), kCannotConvert);
  return frame;
}

void SoundConverter::send(const AVFrame* frame) {
  encode(encoder_.get(), frame, packet_.get(),
         [&](AVPacket& packet) { muxer_.write(packet, encoder_->time_base, *to_); });
}

}  // namespace pixfuse::video
