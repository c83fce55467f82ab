#include "video/module/sound.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace pixfuse::video {

Sound::Sound(std::shared_ptr<Input> clip, Muxer& muxer, std::vector<std::string>& notes)
    : demuxer_({.input = std::move(clip), .max_pixels = std::numeric_limits<std::int64_t>::max()}),
      muxer_(muxer) {
  for (const AVStream* from : demuxer_.streams()) {
    Track& track = tracks_.emplace_back();
    const AVCodecParameters& codec = *from->codecpar;
    // A broadcast may announce a track that it never sends.
    if (codec.codec_type != AVMEDIA_TYPE_AUDIO || codec.sample_rate <= 0) continue;
    const char* name = avcodec_get_name(codec.codec_id);
    AVStream* to = nullptr;
    if (muxer.holds(codec.codec_id)) {
      to = &muxer.add_stream(codec, from->time_base);
    } else if (avcodec_find_decoder(codec.codec_id) != nullptr) {
      track.converter = std::make_unique<SoundConverter>(*from, muxer);
      to = &track.converter->stream();
      notes.push_back(concat("this container cannot hold sound as ", name, ", so it becomes ",
                             avcodec_get_name(to->codecpar->codec_id)));
    } else {
      notes.push_back(concat("a sound track is left out: FFmpeg cannot read its codec, ", name));
      continue;
    }
    to->disposition = from->disposition;
    for (const char* key : {"language", "title"}) {
      const AVDictionaryEntry* entry = av_dict_get(from->metadata, key, nullptr, 0);
      if (entry != nullptr) av_dict_set(&to->metadata, key, entry->value, 0);
    }
    track.to = to;
  }
}

bool Sound::fetch() {
  AVPacket& packet = *packet_;
  while (true) {
    try {
      ended_ = ended_ || !demuxer_.read(packet);
    } catch (const Error&) {
      ended_ = true;  // the decoder meets the same damage, and reports it if it matters
    }
    if (ended_) return false;
    if (packet.stream_index >= std::ssize(tracks_) || !tracks_[packet.stream_index].to) continue;

    Track& track = tracks_[packet.stream_index];
    const AVStream& from = *demuxer_.streams()[packet.stream_index];
    const std::int64_t origin =
        demuxer_.start(from) + std::llround(cut_.value_or(0) / av_q2d(from.time_base));
    packet.pts = packet.dts = packet.pts == AV_NOPTS_VALUE ? track.due : packet.pts - origin;
    track.due = packet.pts + packet.duration;
    // A muxer refuses times that run backwards.
    if ((cut_ && track.due <= 0) || (track.last_stamp && packet.pts <= *track.last_stamp)) continue;
    track.last_stamp = packet.pts;
    return true;
  }
}

void Sound::write_until(double time) {
  while (fetched_ || (fetched_ = fetch())) {
    const AVRational tick = demuxer_.streams()[packet_->stream_index]->time_base;
    if (static_cast<double>(packet_->pts) * av_q2d(tick) >= time) return;
    const Track& track = tracks_[packet_->stream_index];
    if (track.converter) {
      track.converter->write(packet_.get());
    } else {
      muxer_.write(*packet_, tick, *track.to);
    }
    fetched_ = false;
  }
}

void Sound::finish() {
  for (const Track& track : tracks_) {
    if (track.converter) track.converter->write(nullptr);
  }
}

}  // namespace pixfuse::video
