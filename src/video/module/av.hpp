// FFmpeg's objects with owners, its errors as ours, and what differs between its versions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

template <auto kFree>
struct Free {
  template <class T>
  void operator()(T* object) const {
    if constexpr (std::is_invocable_v<decltype(kFree), T**>) {
      kFree(&object);
    } else {
      kFree(object);
    }
  }
};

template <class T, auto kFree>
using Owned = std::unique_ptr<T, Free<kFree>>;

void free_io(AVIOContext* io);
void free_codec(AVCodecContext* codec);

using Frame = Owned<AVFrame, av_frame_free>;
using Packet = Owned<AVPacket, av_packet_free>;
using Codec = Owned<AVCodecContext, free_codec>;
using Io = Owned<AVIOContext, free_io>;

/// Throws for null, which is what FFmpeg's allocators give for a lack of memory.
template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

/// A context that calls back for its bytes. FFmpeg 7 made `write`'s data const.
template <class Write>
Io make_io(void* opaque, int (*read)(void*, std::uint8_t*, int), Write write,
           std::int64_t (*seek)(void*, std::int64_t, int)) {
  constexpr int kBytes = 1 << 16;
  auto* buffer = static_cast<unsigned char*>(allocated(av_malloc(kBytes)));
  const int writes = read == nullptr ? 1 : 0;
  AVIOContext* io = avio_alloc_context(buffer, kBytes, writes, opaque, read, write, seek);
  if (io == nullptr) av_free(buffer);
  return Io(allocated(io));
}

inline std::string_view text_of(const std::uint8_t* bytes, std::size_t count) {
  return {reinterpret_cast<const char*>(bytes), count};
}

/// The key's case does not matter.
std::optional<std::string> tag_of(const AVDictionary* tags, const char* key);
std::vector<std::pair<std::string, std::string>> tags_of(const AVDictionary* tags);

class Dictionary {
 public:
  Dictionary() = default;
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary() { av_dict_free(&entries_); }

  void set(const std::string& name, const std::string& value) {
    if (av_dict_set(&entries_, name.c_str(), value.c_str(), 0) < 0) throw std::bad_alloc();
  }
  /// Adds to a list, such as flags. `more` starts with the list's separator.
  void append(const std::string& name, const std::string& more) {
    const std::optional<std::string> list = tag_of(entries_, name.c_str());
    set(name, list ? *list + more : more.substr(1));
  }
  /// For a call that takes out the entries that it knows.
  AVDictionary** entries() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

/// Keeps FFmpeg's log off standard error, unless `PIXFUSE_VIDEO_LOG` is set. Its errors go into the
/// messages of `check` instead.
void capture_log();

/// While it lives, keeps in `complaint` the first error that `speaker` logs on this thread. Some
/// demuxers report damage in no other way.
class LogWatch {
 public:
  LogWatch(const void* speaker, std::string& complaint);
  LogWatch(const LogWatch&) = delete;
  LogWatch& operator=(const LogWatch&) = delete;
  ~LogWatch();
};

/// While it lives, hands `take` every line that is logged on this thread.
class LogTap {
 public:
  explicit LogTap(std::function<void(const std::string&)> take);
  LogTap(const LogTap&) = delete;
  LogTap& operator=(const LogTap&) = delete;
  ~LogTap();
};

/// What this thread's last call logged as its error, or else the code's own text.
std::string cause_of(int code);

/// Throws `what` and the cause, if `code` is an error. A full disk is always a `limit`.
int check(int code, std::string_view what, Category category = Category::file);

/// Whether it is VP8 or VP9 whose alpha lies beside the frames, as in WebM.
bool has_side_alpha(const AVStream& stream);

/// With `low_delay`, threads share each frame instead of holding several back. `exported` asks for
/// side data, by `AV_CODEC_EXPORT_DATA` flags.
Codec open_decoder(const AVStream& stream, int threads, bool low_delay, int exported = 0);

/// As `avcodec_send_packet`, but so that `is_damaged` can tell.
int send_packet(AVCodecContext& decoder, AVPacket* packet);
/// Whether the decoder had to make part of the frame up. Ask once for each frame.
bool is_damaged(const AVFrame& frame);

/// Sends `frame`, or null for the end, and hands each packet that is then ready to `take`.
template <class Take>
void encode(AVCodecContext* codec, const AVFrame* frame, AVPacket* packet, const Take& take) {
  int code = avcodec_send_frame(codec, frame);
  while (code >= 0 && (code = avcodec_receive_packet(codec, packet)) >= 0) take(*packet);
  if (code != AVERROR(EAGAIN) && code != AVERROR_EOF) check(code, "the encoder failed");
}

inline AVRational rational(Ratio ratio) { return {ratio.numerator, ratio.denominator}; }
inline Ratio ratio(AVRational value) { return {value.num, value.den}; }

std::int64_t duration_of(const AVFrame& frame);
/// Gives a frame the size, colour tags and field order of the encoder that it is for.
void describe_frame(const AVCodecContext& encoder, AVFrame& frame);
/// `AV_FIELD_TT` or `AV_FIELD_BB` for an interlaced frame.
AVFieldOrder field_order_of(const AVFrame& frame);
inline bool is_top_first(AVFieldOrder order) {
  return order == AV_FIELD_TT || order == AV_FIELD_TB;
}

/// Its four characters, as in `hvc1`.
std::string codec_tag_of(const AVStream& stream);
/// Whether it is cover art or thumbnails.
bool is_preview(const AVStream& stream);
/// Whether it is QuickTime's track for a timecode or for chapters.
bool is_timing_track(const AVStream& stream);

std::span<const AVPacketSideData> side_data_of(const AVStream& stream);
/// Empty if it has none of that type.
std::string_view side_data_of(const AVStream& stream, AVPacketSideDataType type);
void set_side_data(AVStream& stream, AVPacketSideDataType type, std::string_view bytes);
Orientation orientation_of(const AVStream& stream);
void set_orientation(AVStream& stream, Orientation orientation);

// What an encoder takes; empty if it does not say.
std::span<const AVPixelFormat> pixel_formats(const AVCodec& codec);
std::span<const AVSampleFormat> sample_formats(const AVCodec& codec);
std::span<const int> sample_rates(const AVCodec& codec);

}  // namespace pixfuse::video
