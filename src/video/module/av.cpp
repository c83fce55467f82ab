#include "video/module/av.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numbers>
#include <set>
#include <utility>

#include "io/text.hpp"

namespace pixfuse::video {
namespace {

/// Takes a place (x, y) to (m[0] x + m[3] y, m[1] x + m[4] y).
using DisplayMatrix = std::array<std::int32_t, 9>;

thread_local std::string logged_error;
thread_local const void* watched_speaker = nullptr;
thread_local std::string* watched_complaint = nullptr;
thread_local std::function<void(const std::string&)> log_tap;

// Some damage shows only in the log. So each packet gets a ticket, which passes to the thread that
// decodes it, and to its frame.
std::atomic<std::intptr_t> tickets = 0;
std::mutex damaged_mutex;
std::set<std::intptr_t> damaged_tickets;

bool tells_of_damage(AVCodecID codec, int level, std::string_view format) {
  // With threads, FFmpeg 5 may copy an H.264 frame's flags before it has found the damage.
  if (format.starts_with("concealing ")) return true;
  // These two hand on a broken frame as a good one. Cameras often write odd metadata in theirs.
  return (codec == AV_CODEC_ID_FFV1 || codec == AV_CODEC_ID_MJPEG) && level <= AV_LOG_ERROR &&
         !io::contains_any(format, {"APP", "EXIF", "ICC"});
}

void watch_for_damage(void* speaker, int level, std::string_view format) {
  if (speaker == nullptr || *static_cast<const AVClass**>(speaker) != avcodec_get_class()) return;
  const auto& codec = *static_cast<const AVCodecContext*>(speaker);
  if (!tells_of_damage(codec.codec_id, level, format) || codec.opaque == nullptr) return;
  const std::scoped_lock lock(damaged_mutex);
  damaged_tickets.insert(reinterpret_cast<std::intptr_t>(codec.opaque));
}

void log(void* speaker, int level, const char* format, va_list arguments) {
  static const bool shown = std::getenv("PIXFUSE_VIDEO_LOG") != nullptr;
  if (shown) {
    va_list again;
    va_copy(again, arguments);
    av_log_default_callback(speaker, level, format, again);
    va_end(again);
  }
  watch_for_damage(speaker, level, format);
  if (level > AV_LOG_ERROR && !log_tap) return;
  std::array<char, 256> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  if (log_tap) return log_tap(line.data());
  logged_error = line.data();
  logged_error.erase(logged_error.find_last_not_of(" .!\n") + 1);
  if (watched_complaint != nullptr && speaker == watched_speaker && watched_complaint->empty()) {
    *watched_complaint = logged_error;
  }
}

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
template <class T>
std::span<const T> supported(const AVCodec& codec, AVCodecConfig what) {
  const void* list = nullptr;
  int count = 0;
  avcodec_get_supported_config(nullptr, &codec, what, 0, &list, &count);
  return {static_cast<const T*>(list), static_cast<std::size_t>(count)};
}
#else
template <class T>
std::span<const T> until(const T* list, T end) {
  std::size_t count = 0;
  while (list != nullptr && list[count] != end) ++count;
  return {list, count};
}
#endif

}  // namespace

void free_io(AVIOContext* io) {
  av_freep(&io->buffer);  // FFmpeg may have replaced the one that it was given
  avio_context_free(&io);
}

void free_codec(AVCodecContext* codec) {
  // SVT-AV1 never returns from closing unless it has had a frame, and has been drained.
  if (avcodec_is_open(codec) != 0 && std::string_view(codec->codec->name) == "libsvtav1") {
    const Frame frame(av_frame_alloc());
    const Packet packet(av_packet_alloc());
    if (frame && packet) {
      describe_frame(*codec, *frame);
      if (av_frame_get_buffer(frame.get(), 0) >= 0) avcodec_send_frame(codec, frame.get());
      avcodec_send_frame(codec, nullptr);
      while (avcodec_receive_packet(codec, packet.get()) >= 0) {
      }
    }
  }
  avcodec_free_context(&codec);
}

void capture_log() { av_log_set_callback(log); }

LogWatch::LogWatch(const void* speaker, std::string& complaint) {
  watched_speaker = speaker;
  watched_complaint = &complaint;
}

LogWatch::~LogWatch() { watched_complaint = nullptr; }

LogTap::LogTap(std::function<void(const std::string&)> take) { log_tap = std::move(take); }

LogTap::~LogTap() { log_tap = nullptr; }

std::optional<std::string> tag_of(const AVDictionary* tags, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
  return entry == nullptr ? std::nullopt : std::optional<std::string>(entry->value);
}

std::vector<std::pair<std::string, std::string>> tags_of(const AVDictionary* tags) {
  std::vector<std::pair<std::string, std::string>> all;
  const AVDictionaryEntry* entry = nullptr;
  while ((entry = av_dict_get(tags, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr)
    all.emplace_back(entry->key, entry->value);
  return all;
}

std::string cause_of(int code) {
  if (!logged_error.empty()) return std::exchange(logged_error, {});
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(code, text.data(), text.size());
  return text.data();
}

int check(int code, std::string_view what, Category category) {
  if (code >= 0) {
    logged_error.clear();
    return code;
  }
  const Error::Code cause = code_for_errno(AVUNERROR(code));
  const bool is_full = cause == Error::Code::disk_full;
  if (is_full) logged_error.clear();
  // FFmpeg's other codes are not the system's: its "not permitted" may be any failure of a codec.
  throw Error(is_full ? Category::limit : category, concat(what, ": ", cause_of(code)),
              is_full ? cause : Error::Code::other);
}

bool has_side_alpha(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  return (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9) &&
         tag_of(stream.metadata, "alpha_mode") == "1";
}

Codec open_decoder(const AVStream& stream, int threads, bool low_delay, int exported) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* kind = avcodec_find_decoder(id);
  // FFmpeg's own decoders pass such alpha over, but only they export side data.
  if (has_side_alpha(stream) && exported == 0) {
    kind = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    if (kind == nullptr) {
      fail(Category::unsupported, "its alpha is read by libvpx; install an FFmpeg that has it");
    }
  }
  if (kind == nullptr) {
    fail(Category::unsupported, "this FFmpeg has no decoder for its codec, ", avcodec_get_name(id));
  }
  Codec codec(allocated(avcodec_alloc_context3(kind)));
  check(avcodec_parameters_to_context(codec.get(), stream.codecpar), "it cannot be decoded");
  codec->pkt_timebase = stream.time_base;
  codec->thread_count = threads;
  codec->export_side_data = exported;
#if LIBAVCODEC_VERSION_MAJOR >= 60
  codec->flags |= AV_CODEC_FLAG_COPY_OPAQUE;  // for `is_damaged`
#endif
  if (low_delay) codec->thread_type = FF_THREAD_SLICE;
  check(avcodec_open2(codec.get(), kind, nullptr), "it cannot be decoded");
  return codec;
}

int send_packet(AVCodecContext& decoder, AVPacket* packet) {
  const std::intptr_t ticket = ++tickets;
  decoder.opaque = std::bit_cast<void*>(ticket);
#if LIBAVCODEC_VERSION_MAJOR < 60
  decoder.reordered_opaque = ticket;
#else
  if (packet != nullptr) packet->opaque = decoder.opaque;
#endif
  return avcodec_send_packet(&decoder, packet);
}

bool is_damaged(const AVFrame& frame) {
#if LIBAVCODEC_VERSION_MAJOR < 60
  const std::intptr_t ticket = frame.reordered_opaque;
#else
  const auto ticket = reinterpret_cast<std::intptr_t>(frame.opaque);
#endif
  const std::scoped_lock lock(damaged_mutex);
  if (damaged_tickets.erase(ticket) > 0) return true;
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

std::int64_t duration_of(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_MAJOR >= 58
  return frame.duration;
#else
  return frame.pkt_duration;
#endif
}

void describe_frame(const AVCodecContext& encoder, AVFrame& frame) {
  frame.format = encoder.pix_fmt;
  frame.width = encoder.width;
  frame.height = encoder.height;
  frame.color_range = encoder.color_range;
  frame.colorspace = encoder.colorspace;
  frame.color_primaries = encoder.color_primaries;
  frame.color_trc = encoder.color_trc;
  frame.sample_aspect_ratio = encoder.sample_aspect_ratio;
  frame.quality = encoder.global_quality;
  if (encoder.field_order <= AV_FIELD_PROGRESSIVE) return;
  const bool top_first = is_top_first(encoder.field_order);
#ifdef AV_FRAME_FLAG_INTERLACED
  frame.flags |= AV_FRAME_FLAG_INTERLACED | (top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
  frame.interlaced_frame = 1;
  frame.top_field_first = top_first ? 1 : 0;
#endif
}

AVFieldOrder field_order_of(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return AV_FIELD_PROGRESSIVE;
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? AV_FIELD_TT : AV_FIELD_BB;
#else
  if (frame.interlaced_frame == 0) return AV_FIELD_PROGRESSIVE;
  return frame.top_field_first != 0 ? AV_FIELD_TT : AV_FIELD_BB;
#endif
}

std::string codec_tag_of(const AVStream& stream) {
  std::array<char, AV_FOURCC_MAX_STRING_SIZE> text{};
  return av_fourcc_make_string(text.data(), stream.codecpar->codec_tag);
}

bool is_preview(const AVStream& stream) {
  return (stream.disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)) !=
             0 ||
         tag_of(stream.metadata, "mimetype").value_or("").starts_with("image/");
}

bool is_timing_track(const AVStream& stream) {
  const std::string tag = codec_tag_of(stream);
  return stream.codecpar->codec_type == AVMEDIA_TYPE_DATA &&
         (tag == "tmcd" || tag == "text" || tag == "tx3g");
}

std::span<const AVPacketSideData> side_data_of(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
  const AVCodecParameters& codec = *stream.codecpar;
  return {codec.coded_side_data, static_cast<std::size_t>(codec.nb_coded_side_data)};
#else
  return {stream.side_data, static_cast<std::size_t>(stream.nb_side_data)};
#endif
}

std::string_view side_data_of(const AVStream& stream, AVPacketSideDataType type) {
  for (const AVPacketSideData& side : side_data_of(stream)) {
    if (side.type == type) return text_of(side.data, side.size);
  }
  return {};
}

void set_side_data(AVStream& stream, AVPacketSideDataType type, std::string_view bytes) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
  AVCodecParameters& codec = *stream.codecpar;
  void* data = allocated(av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data,
                                                 type, bytes.size(), 0))
                   ->data;
#else
  void* data = allocated(av_stream_new_side_data(&stream, type, bytes.size()));
#endif
  std::memcpy(data, bytes.data(), bytes.size());
}

Orientation orientation_of(const AVStream& stream) {
  const std::string_view bytes = side_data_of(stream, AV_PKT_DATA_DISPLAYMATRIX);
  DisplayMatrix m{};
  if (bytes.size() < sizeof m) return {};
  std::memcpy(m.data(), bytes.data(), sizeof m);
  const bool mirrored = 1.0 * m[0] * m[4] < 1.0 * m[1] * m[3];
  const double sign = mirrored ? -1 : 1;
  const double angle = std::atan2(sign * m[1], sign * m[0]);
  return {mirrored, static_cast<int>(std::lround(angle / std::numbers::pi * 2) + 4) % 4};
}

void set_orientation(AVStream& stream, Orientation orientation) {
  constexpr std::array<int, 4> kCosines{1 << 16, 0, -(1 << 16), 0};
  const int cosine = kCosines[orientation.quarter_turns];
  const int sine = kCosines[(orientation.quarter_turns + 3) % 4];
  const int sign = orientation.mirrored ? -1 : 1;
  const DisplayMatrix m{sign * cosine, sign * sine, 0, -sine, cosine, 0, 0, 0, 1 << 30};
  set_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX,
                {reinterpret_cast<const char*>(m.data()), sizeof m});
}

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
std::span<const AVPixelFormat> pixel_formats(const AVCodec& codec) {
  return supported<AVPixelFormat>(codec, AV_CODEC_CONFIG_PIX_FORMAT);
}
std::span<const AVSampleFormat> sample_formats(const AVCodec& codec) {
  return supported<AVSampleFormat>(codec, AV_CODEC_CONFIG_SAMPLE_FORMAT);
}
std::span<const int> sample_rates(const AVCodec& codec) {
  return supported<int>(codec, AV_CODEC_CONFIG_SAMPLE_RATE);
}
#else
std::span<const AVPixelFormat> pixel_formats(const AVCodec& codec) {
  return until(codec.pix_fmts, AV_PIX_FMT_NONE);
}
std::span<const AVSampleFormat> sample_formats(const AVCodec& codec) {
  return until(codec.sample_fmts, AV_SAMPLE_FMT_NONE);
}
std::span<const int> sample_rates(const AVCodec& codec) {
  return until(codec.supported_samplerates, 0);
}
#endif

}  // namespace pixfuse::video
