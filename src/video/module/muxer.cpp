#include "video/module/muxer.hpp"

#include <algorithm>
#include <array>

#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

/// MPEG-TS does not say what it holds, and would store anything as data that no player knows.
constexpr std::array kBroadcastCodecs{
    AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG2VIDEO,   AV_CODEC_ID_MPEG4,
    AV_CODEC_ID_AAC,  AV_CODEC_ID_AC3,  AV_CODEC_ID_EAC3,         AV_CODEC_ID_MP2,
    AV_CODEC_ID_MP3,  AV_CODEC_ID_OPUS, AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT};

/// Where the `moov` box starts, in bytes that end with it.
std::size_t start_of_movie(std::string_view bytes) {
  std::size_t type = 3;
  do {
    type = bytes.find("moov", type + 1);
    expect(type != bytes.npos, "the muxer to write an index");
  } while (number_at(bytes, type - 4, 4) != bytes.size() - type + 4);
  return type - 4;
}

}  // namespace

Muxer::Muxer(std::FILE* file, const std::string& extension) : extension_(extension), output_(file) {
  // By its extension alone, `m4v` could also be a bare stream.
  const std::string name = "clip." + (extension == "m4v" ? "mp4" : extension);
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, nullptr, name.c_str()),
        "this FFmpeg cannot write such a file", Category::unsupported);
  container_.reset(context);
  context->pb = &output_.io();
  context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // FLAC in MP4, before FFmpeg 6
}

bool Muxer::is_iso() const { return is_among(extension_, "mp4,m4v,mov"); }
bool Muxer::is_matroska() const { return is_among(extension_, "mkv,webm"); }

bool Muxer::holds(AVCodecID codec) const {
  if (extension_ == "ts") return std::ranges::count(kBroadcastCodecs, codec) > 0;
  // AVI has tags for these, but no way to frame or time their packets.
  if (extension_ == "avi" && is_among(avcodec_get_name(codec), "vorbis,flac,speex,eac3"))
    return false;
  // Matroska also takes any video that AVI does, which FFmpeg calls unofficial.
  const bool lenient = extension_ == "mkv" && avcodec_get_type(codec) == AVMEDIA_TYPE_VIDEO;
  return avformat_query_codec(&format(), codec,
                              lenient ? FF_COMPLIANCE_UNOFFICIAL : FF_COMPLIANCE_NORMAL) == 1;
}

bool Muxer::can_copy(const AVStream& stream) const {
  const AVCodecParameters& codec = *stream.codecpar;
  if (codec.codec_type == AVMEDIA_TYPE_ATTACHMENT) {
    return extension_ == "mkv" && av_dict_get(stream.metadata, "filename", nullptr, 0) != nullptr;
  }
  if (!holds(codec.codec_id)) return false;
  // A muxer may list a codec, and yet refuse it once it sees the stream.
  Muxer trial(nullptr, extension_);
  trial.add_stream(codec, stream.time_base);
  try {
    trial.start();
  } catch (const Error&) {
    return false;
  }
  return true;
}

void Muxer::configure(AVCodecContext& encoder) const {
  if ((format().flags & AVFMT_GLOBALHEADER) != 0) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
}

AVStream& Muxer::add_stream(const AVCodecParameters& codec, AVRational tick) {
  AVStream& stream = *allocated(avformat_new_stream(container_.get(), nullptr));
  check(avcodec_parameters_copy(stream.codecpar, &codec), kCannotWrite);
  stream.codecpar->codec_tag = 0;  // each container has its own
  stream.time_base = tick;
  // For these, a source's header gives only the most that a packet may take. AVI would count time
  // in blocks of that size.
  if (is_among(avcodec_get_name(codec.codec_id), "mp2,mp3,aac,ac3,eac3,dts"))
    stream.codecpar->block_align = 0;
  // Matroska would state the depth of the decoder's samples instead.
  if (is_matroska() && codec.codec_type == AVMEDIA_TYPE_AUDIO && codec.bits_per_raw_sample == 0) {
    stream.codecpar->bits_per_raw_sample = codec.bits_per_coded_sample;
  }
  last_stamps_.push_back(AV_NOPTS_VALUE);
  return stream;
}

AVStream& Muxer::add_stream(const AVCodecContext& encoder) {
  const Owned<AVCodecParameters, avcodec_parameters_free> codec(
      allocated(avcodec_parameters_alloc()));
  check(avcodec_parameters_from_context(codec.get(), &encoder), kCannotWrite);
  AVStream& stream = add_stream(*codec, encoder.time_base);
  // An encoder that sets a tag says by it how the frames are laid out. Only for raw RGB do AVI
  // and MOV have ways of their own.
  if (encoder.codec_id != AV_CODEC_ID_RAWVIDEO || is_matroska() ||
      av_codec_get_id(format().codec_tag, encoder.codec_tag) == AV_CODEC_ID_RAWVIDEO) {
    stream.codecpar->codec_tag = encoder.codec_tag;
  }
  stream.avg_frame_rate = encoder.framerate;
  stream.sample_aspect_ratio = encoder.sample_aspect_ratio;
  return stream;
}

void Muxer::graft(IsoMetadata& boxes) {
  boxes_ = &boxes;
  options_.set("use_stream_ids_as_track_ids", "1");
  options_.set("write_tmcd", "0");  // the source's own track is copied
  if (boxes.states_colours()) options_.append("movflags", "+write_colr");
  // A coarser scale than FFmpeg's would round the edits that keep the sound in step.
  if (boxes.time_scale() > 1000 && boxes.time_scale() <= 1'000'000) {
    options_.set("movie_timescale", concat(boxes.time_scale()));
  }
}

void Muxer::start() {
  // MP4 cannot go back to write its index in a pipe, so there it comes in fragments.
  if (!can_seek()) options_.append("movflags", "+frag_keyframe+delay_moov");
  const std::string file_type = boxes_ != nullptr ? boxes_->file_type() : "";
  output_.append(file_type);
  check(avformat_write_header(container_.get(), options_.entries()), kCannotWrite);
  samples_start_ = output_.position();
  if (!file_type.empty()) {
    // The muxer's own `ftyp` box becomes padding. The 16 bytes after it are for `mdat`'s header.
    const std::string padding(samples_start_ - 16 - file_type.size() - 8, '\0');
    output_.patch(std::ssize(file_type), Box{"free", padding}.bytes());
  }
  if (recorded_ != nullptr && is_iso() && can_seek()) {
    fragments_.emplace(output_, fragmented_movie());
  }
}

std::string Muxer::fragmented_movie() const {
  Muxer header(nullptr, extension_);
  AVStream& stream = header.add_stream(*recorded_->codecpar, recorded_->time_base);
  stream.codecpar->codec_tag = recorded_->codecpar->codec_tag;
  stream.sample_aspect_ratio = recorded_->sample_aspect_ratio;
  header.options().set("movflags", "empty_moov+frag_custom");
  header.start();
  const std::string bytes = header.take_bytes();
  return bytes.substr(start_of_movie(bytes));
}

void Muxer::write(AVPacket& packet, AVRational tick, const AVStream& stream) {
  av_packet_rescale_ts(&packet, tick, stream.time_base);
  packet.stream_index = stream.index;
  packet.pos = -1;
#if LIBAVFORMAT_VERSION_MAJOR < 60
  // Readers of Matroska subtract the delay of Opus from its stamps, but FFmpeg 5 does not add it.
  if (is_matroska() && stream.codecpar->codec_id == AV_CODEC_ID_OPUS) {
    packet.pts = packet.dts +=
        av_rescale_q(stream.codecpar->initial_padding, {1, 48000}, stream.time_base);
  }
#endif
  if (stream.codecpar->codec_type != AVMEDIA_TYPE_VIDEO) keep_in_order(packet);
  if (recorded_ != nullptr) return write_recorded(packet, stream);
  check(av_interleaved_write_frame(container_.get(), &packet), kCannotWrite);
}

/// Packets that are shorter than a tick share their stamps, which only some muxers allow.
void Muxer::keep_in_order(AVPacket& packet) {
  std::int64_t& last = last_stamps_[packet.stream_index];
  const int step = (format().flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1;
  if (last != AV_NOPTS_VALUE && packet.dts < last + step) packet.pts = packet.dts = last + step;
  last = packet.dts;
}

/// Packets come in step already, so none is held back to be interleaved.
void Muxer::write_recorded(AVPacket& packet, const AVStream& stream) {
  const bool is_frame = &stream == recorded_;
  const double end = static_cast<double>(packet.dts + packet.duration) * av_q2d(stream.time_base);
  const auto write = [&] { check(av_write_frame(container_.get(), &packet), kCannotWrite); };
  fragments_ ? fragments_->add(packet, is_frame, write) : write();
  av_packet_unref(&packet);

  // It counts to the frame's end, so that at a low rate a frame does not wait for the next one.
  constexpr double kFlushSeconds = 0.5;
  if (!is_frame || end < flushed_until_ + kFlushSeconds) return;
  flushed_until_ = end;
  if (!is_iso()) check(av_write_frame(container_.get(), nullptr), kCannotWrite);  // ends a cluster
  output_.flush();
}

void Muxer::finish() {
  if (boxes_ != nullptr || fragments_) return finish_iso();
  check(av_write_trailer(container_.get()), kCannotWrite);
  // A transport stream is known by a run of packets, so a tiny one is padded with null ones.
  constexpr std::int64_t kPacket = 188;
  while (extension_ == "ts" && output_.position() < 20 * kPacket)
    output_.append("G\x1F\xFF\x10" + std::string(kPacket - 4, '\xFF'));
  output_.flush();
}

/// The index passes through memory, to be completed. The samples get their header only once it is
/// in the file, so that a recording stays playable if there is no room for it.
void Muxer::finish_iso() {
  check(av_interleaved_write_frame(container_.get(), nullptr), kCannotWrite);
  output_.hold();
  check(av_write_trailer(container_.get()), kCannotWrite);
  const std::string tail = output_.release();
  const std::size_t movie = start_of_movie(tail);
  output_.append(std::string_view(tail).substr(0, movie));  // it may end a subtitle
  const std::int64_t samples = output_.position() - samples_start_;
  output_.append(boxes_ != nullptr ? boxes_->graft({"moov", tail.substr(movie + 8)})
                                   : tail.substr(movie));
  output_.flush();
  output_.patch(samples_start_ - 16, big_endian(1, 4) + "mdat" + big_endian(samples + 16, 8));
  output_.flush();
}

}  // namespace pixfuse::video
