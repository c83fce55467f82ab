#include "video/module/tracks.hpp"

#include <algorithm>
#include <cmath>

#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

std::string phrase_for(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  switch (codec.codec_type) {
    case AVMEDIA_TYPE_VIDEO: return "a second video track";
    case AVMEDIA_TYPE_SUBTITLE: return concat("subtitles as ", avcodec_get_name(codec.codec_id));
    case AVMEDIA_TYPE_ATTACHMENT:
      return "the attachment " + quoted_name(tag_of(stream.metadata, "filename").value_or(""));
    default:
      return codec.codec_tag == 0 ? "a data track"
                                  : "the data track " + quoted_name(codec_tag_of(stream));
  }
}

/// FFmpeg counts the time of E-AC-3 in AVI by a block size that is not that of its packets.
bool has_false_stamps(const Demuxer& demuxer, const AVPacket& packet) {
  return demuxer.streams()[packet.stream_index]->codecpar->codec_id == AV_CODEC_ID_EAC3 &&
         std::string_view(demuxer.container().iformat->name) == "avi";
}

}  // namespace

Tracks::Tracks(const EncodeRequest& request, Metadata* metadata, Muxer& muxer, Remarks& remarks)
    : request_(request),
      metadata_(metadata),
      muxer_(muxer),
      remarks_(remarks),
      demuxer_(request.source(), request.source_hint) {}

void Tracks::add_until(int end) {
  for (const AVStream* from : demuxer_.streams().subspan(tracks_.size())) {
    if (from->index >= end) return;
    Track& track = tracks_.emplace_back();
    const bool is_sound = from->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    AVStream* to = is_sound ? add_sound(*from, track) : add_other(*from);
    if (to == nullptr) continue;
    track.to = to;
    if (metadata_ != nullptr) {
      metadata_->describe(*from, *to);
      continue;
    }
    to->disposition = from->disposition;
    for (const char* key : {"language", "title"}) {
      if (const auto value = tag_of(from->metadata, key))
        av_dict_set(&to->metadata, key, value->c_str(), 0);
    }
  }
}

AVStream* Tracks::add_sound(const AVStream& from, Track& track) {
  const AVCodecParameters& codec = *from.codecpar;
  if (!request_.sound) return nullptr;
  const char* name = avcodec_get_name(codec.codec_id);
  // A broadcast may announce a track that it never sends.
  const bool is_sent = codec.sample_rate > 0;
  const bool fits = is_sent && muxer_.can_copy(from);
  // AVI has no times for sound, and MOV none for PCM, whose packets can be long too.
  const bool is_pcm = std::string_view(name).starts_with("pcm_");
  const bool is_untimed = request_.extension == "avi" || (muxer_.is_iso() && is_pcm);
  if (fits && !(is_untimed && ((is_pcm && request_.cut_start) || has_gaps(from)))) {
    return &muxer_.add_stream(codec, from.time_base);
  }
  if (fits && is_pcm && avcodec_find_encoder(codec.codec_id) != nullptr) {
    track.converter = std::make_unique<SoundConverter>(from, codec.codec_id, muxer_);
    return &track.converter->stream();  // the samples stay as they are
  }

  if (request_.purpose == Purpose::replacement) remarks_.lose(concat("its sound as ", name));
  if (!is_sent) return nullptr;
  if (avcodec_find_decoder(codec.codec_id) == nullptr) {
    remarks_.notes.push_back(
        concat("a sound track is left out: FFmpeg cannot read its codec, ", name));
    return nullptr;
  }
  // The delay of a lossy encoder is a time too, which AVI could not state.
  const AVCodecID usual =
      request_.extension == "avi" ? AV_CODEC_ID_PCM_S16LE : muxer_.format().audio_codec;
  track.converter = std::make_unique<SoundConverter>(from, usual, muxer_);
  remarks_.notes.push_back(concat("this container cannot hold ", fits ? "the times of " : "",
                                  "sound as ", name, ", so it becomes ", avcodec_get_name(usual)));
  return &track.converter->stream();
}

bool Tracks::has_gaps(const AVStream& track) const {
  constexpr double kUnnoticedSeconds = 0.03;
  Demuxer demuxer(request_.source(), request_.source_hint);
  const double tick = av_q2d(track.time_base);
  const std::int64_t start = demuxer.start(track.time_base);
  double played = 0;
  for (const Packet packet(allocated(av_packet_alloc())); demuxer.read_intact(*packet);) {
    if (packet->stream_index != track.index || packet->pts == AV_NOPTS_VALUE) continue;
    const double time = static_cast<double>(packet->pts - start) * tick;
    if (time < 0) played = std::min(played, time);  // what precedes the start is cut off
    if (std::abs(time - played) > kUnnoticedSeconds) return true;
    // A duration in ticks may be rounded, or stretched over a gap.
    const int samples = av_get_audio_frame_duration2(track.codecpar, packet->size);
    played = samples > 0 ? played + 1.0 * samples / track.codecpar->sample_rate
                         : time + static_cast<double>(packet->duration) * tick;
  }
  return false;
}

bool Tracks::is_cut_off(const Track& track, const AVPacket& packet, AVRational tick) const {
  // A converter cuts at the very sample, and needs a little of what comes before.
  if (track.converter) return static_cast<double>(track.due) * av_q2d(tick) < -0.5;
  // With no times, the first packet is played from 0, so it is the one that starts nearest to that.
  if (request_.extension == "avi") return packet.pts + packet.duration / 2 < 0;
  if (track.due > 0 || packet.pts >= 0) return false;
  // An edit list hides what precedes the start. Without one, only an encoder's own delay is kept,
  // which the first sound depends on.
  constexpr double kLongestDelay = 0.07;
  const bool is_delay = static_cast<double>(-*track.first_stamp) * av_q2d(tick) < kLongestDelay;
  return request_.cut_start || !(muxer_.is_iso() || is_delay);
}

AVStream* Tracks::add_other(const AVStream& from) {
  if (metadata_ == nullptr || &from == &demuxer_.video() || is_preview(from)) return nullptr;
  const AVMediaType type = from.codecpar->codec_type;
  const bool grafted = type == AVMEDIA_TYPE_DATA && metadata_->grafts();
  // Without a graft, muxers make these anew from the tags and chapters.
  if (is_timing_track(from) && (!grafted || !request_.whole)) {
    if (!request_.whole && codec_tag_of(from) == "tmcd") remarks_.lose("the timecode");
    return nullptr;
  }
  const bool in_step = request_.own_times || type == AVMEDIA_TYPE_ATTACHMENT;
  if (type == AVMEDIA_TYPE_VIDEO || !in_step || (!grafted && !muxer_.can_copy(from))) {
    remarks_.lose(phrase_for(from));
    return nullptr;
  }
  if (metadata_->may_hold_location(from)) {
    if (request_.strip_gps) {
      remarks_.lose(phrase_for(from) + ", which may hold a location");
      return nullptr;
    }
    remarks_.has_location = true;
  }
  AVStream& to = muxer_.add_stream(*from.codecpar, from.time_base);
  if (grafted) {
    to.codecpar->codec_id = AV_CODEC_ID_BIN_DATA;
    to.codecpar->codec_tag =
        MKTAG(kDataStandIn[0], kDataStandIn[1], kDataStandIn[2], kDataStandIn[3]);
  }
  return &to;
}

bool Tracks::fetch() {
  // Stamps may be out of order by their rounding. Beyond that, a track overlaps itself.
  constexpr double kJitterSeconds = 0.1;
  AVPacket& packet = *packet_;
  while (true) {
    // The decoder meets the same damage, and reports it if it matters.
    ended_ = ended_ || !demuxer_.read_intact(packet);
    if (ended_) return false;
    if (packet.stream_index >= std::ssize(tracks_)) {
      if (metadata_ != nullptr) remarks_.lose("a track that starts midway");
      continue;
    }
    Track& track = tracks_[packet.stream_index];
    if (track.to == nullptr) continue;

    const AVRational tick = demuxer_.streams()[packet.stream_index]->time_base;
    if (has_false_stamps(demuxer_, packet)) packet.pts = track.played;
    track.played += packet.duration;
    const std::int64_t origin = demuxer_.start(tick) + std::llround(origin_ / av_q2d(tick));
    packet.pts = packet.dts = packet.pts == AV_NOPTS_VALUE ? track.due : packet.pts - origin;
    track.due = packet.pts + packet.duration;
    if (!track.first_stamp) track.first_stamp = packet.pts;
    if (is_cut_off(track, packet, tick)) continue;
    const std::int64_t last = track.last_stamp.value_or(packet.pts);
    if (static_cast<double>(last - packet.pts) * av_q2d(tick) > kJitterSeconds) {
      if (metadata_ != nullptr) remarks_.lose("packets of sound or data whose times run backwards");
      continue;
    }
    track.last_stamp = std::max(last, packet.pts);
    return true;
  }
}

void Tracks::write_until(double time) {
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

void Tracks::finish() {
  for (const Track& track : tracks_) {
    if (track.converter) track.converter->write(nullptr);
  }
}

void Tracks::rehearse() {
  while (fetch()) {
  }
  for (const AVStream* from : demuxer_.streams().first(tracks_.size())) {
    const Track& track = tracks_[from->index];
    if (track.to != nullptr && from->nb_frames > 0 && !track.last_stamp) {
      remarks_.lose("a track whose samples cannot be read");
    }
  }
}

}  // namespace pixfuse::video
