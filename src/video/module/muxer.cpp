#include "video/module/muxer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace pixfuse::video {
namespace {

constexpr std::string_view kCannotWrite = "it cannot be written";

/// MPEG-TS does not say what it holds, and would store anything as data that no player knows.
constexpr std::array kBroadcastCodecs{AV_CODEC_ID_H264,  AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG2VIDEO,
                                      AV_CODEC_ID_MPEG4, AV_CODEC_ID_AAC,  AV_CODEC_ID_AC3,
                                      AV_CODEC_ID_EAC3,  AV_CODEC_ID_MP2,  AV_CODEC_ID_MP3,
                                      AV_CODEC_ID_OPUS};

/// Standard output may be a pipe, or a file that holds something already.
bool can_seek(std::FILE* file) {
  return ftello(file) == 0 && (fcntl(fileno(file), F_GETFL) & O_APPEND) == 0;
}

}  // namespace

Muxer::Muxer(std::FILE* file, const std::string& extension) {
  // By its extension alone, `m4v` could also be a bare stream.
  const std::string name = "clip." + (extension == "m4v" ? "mp4" : extension);
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, nullptr, name.c_str()),
        "this FFmpeg cannot write such a file", Category::unsupported);
  container_.reset(context);

  const auto write = [](void* opaque, auto* data, int size) {
    auto* to = static_cast<std::FILE*>(opaque);
    const bool written = std::fwrite(data, size, 1, to) == 1 && std::fflush(to) == 0;
    return written ? size : AVERROR(errno);
  };
  const auto seek = [](void* opaque, std::int64_t position, int whence) -> std::int64_t {
    if (whence != SEEK_SET) return AVERROR(EINVAL);
    return fseeko(static_cast<std::FILE*>(opaque), position, whence) == 0 ? position
                                                                          : AVERROR(errno);
  };
  io_ = make_io(file, nullptr, write, can_seek(file) ? +seek : nullptr);
  context->pb = io_.get();
  context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // FLAC in MP4, before FFmpeg 6
}

bool Muxer::holds(AVCodecID codec) const {
  if (std::string_view(format().name) == "mpegts") {
    return std::ranges::count(kBroadcastCodecs, codec) > 0;
  }
  return avformat_query_codec(&format(), codec, FF_COMPLIANCE_NORMAL) == 1;
}

void Muxer::configure(AVCodecContext& encoder) const {
  if ((format().flags & AVFMT_GLOBALHEADER) != 0) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
}

AVStream& Muxer::add_stream(const AVCodecParameters& codec, AVRational tick) {
  AVStream& stream = *allocated(avformat_new_stream(container_.get(), nullptr));
  check(avcodec_parameters_copy(stream.codecpar, &codec), kCannotWrite);
  stream.codecpar->codec_tag = 0;  // each container has its own
  stream.time_base = tick;
  return stream;
}

AVStream& Muxer::add_stream(const AVCodecContext& encoder) {
  const Owned<AVCodecParameters, avcodec_parameters_free> codec(
      allocated(avcodec_parameters_alloc()));
  check(avcodec_parameters_from_context(codec.get(), &encoder), kCannotWrite);
  return add_stream(*codec, encoder.time_base);
}

void Muxer::start() {
  Dictionary options;
  // MP4 cannot go back to write its index in a pipe, so there it comes in fragments.
  if (io_->seekable == 0) options.set("movflags", "frag_keyframe+delay_moov");
  check(avformat_write_header(container_.get(), options.entries()), kCannotWrite);
}

void Muxer::write(AVPacket& packet, AVRational tick, const AVStream& stream) {
  av_packet_rescale_ts(&packet, tick, stream.time_base);
  packet.stream_index = stream.index;
  packet.pos = -1;
  check(av_interleaved_write_frame(container_.get(), &packet), kCannotWrite);
}

void Muxer::finish() {
  check(av_write_trailer(container_.get()), kCannotWrite);
  avio_flush(io_.get());
  check(io_->error, kCannotWrite);
}

}  // namespace pixfuse::video
