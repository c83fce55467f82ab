#include <array>
#include <cmath>
#include <exception>
#include <optional>
#include <string_view>
#include <utility>

#include "video/bytes.hpp"
#include "video/module/demuxer.hpp"
#include "video/module/frame_traits.hpp"
#include "video/module/letterbox.hpp"
#include "video/module/parts.hpp"
#include "video/module/pixels.hpp"
#include "video/module/side_data.hpp"
#include "video/module/skipper.hpp"

namespace pixfuse::video {
namespace {

using Kind = DecodeRequest::Kind;

/// Whether an address names something that comes faster than it plays: a file, or segments.
bool is_recorded(const AVFormatContext& container) {
  const std::string_view name = container.iformat->name;
  return container.duration > 0 || name == "hls" || name == "dash";
}

/// Whether a JPEG's scan holds a long run of zeros. They may be a hole, or code a flat area.
bool has_zeros_in_scan(std::string_view jpeg) {
  static constexpr std::array<char, 64> kZeros{};
  const std::size_t scan = jpeg.find("\xFF\xDA");
  if (scan == jpeg.npos) return false;
  // Cameras pad a frame with zeros, before its end marker or after it.
  jpeg = jpeg.substr(scan, jpeg.find("\xFF\xD9", scan) - scan);
  jpeg = jpeg.substr(0, jpeg.find_last_not_of('\0'));
  return contains(jpeg, {kZeros.data(), kZeros.size()});
}

class FfmpegDecoder final : public Decoder {
 public:
  explicit FfmpegDecoder(const DecodeRequest& request, std::shared_ptr<PacketIndex> index = nullptr)
      : request_(request),
        demuxer_(request),
        stream_(demuxer_.video()),
        skipper_(demuxer_, stream_.index),
        index_(std::move(index)),
        from_file_(request.kind == Kind::file),
        is_bt601_(request.kind == Kind::camera || stream_.codecpar->codec_id == AV_CODEC_ID_VP8),
        codec_(open_decoder(stream_, request.threads, !from_file_)) {
    AVFormatContext& container = demuxer_.container();
    // A camera has only the average; for a file, the guess is the rate that its times are on.
    AVRational rate = av_guess_frame_rate(&container, &stream_, nullptr);
    if (rate.num <= 0 || rate.den <= 0 || av_q2d(rate) >= 1000) rate = stream_.avg_frame_rate;
    if (rate.num > 0 && rate.den > 0) traits_.rate = ratio(rate);
    traits_.tick = ratio(stream_.time_base);
    traits_.orientation = orientation_of(stream_);
    if (stream_.nb_frames > 0) traits_.frames = stream_.nb_frames;
    for (const AVStream* stream : demuxer_.streams()) {
      traits_.has_sound |= stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
      traits_.has_subtitles |= stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
    }
    traits_.real_time = from_file_ ? !request.input->size() : !is_recorded(container);
    if (from_file_ && container.start_time != AV_NOPTS_VALUE)
      start_ = demuxer_.start(stream_.time_base);
  }

  [[nodiscard]] Traits traits() const override { return traits_; }
  void cancel() override { demuxer_.cancel(); }

  FrameList* list() override { return index_.get(); }

  void skip_to(std::int64_t frame) override {
    if (!failure_ && skipper_.skip_to(index_, frame)) avcodec_flush_buffers(codec_.get());
  }

  [[nodiscard]] std::unique_ptr<Decoder> restarted() const override {
    DecodeRequest request = request_;
    request.input = request.reopen();
    return std::make_unique<FfmpegDecoder>(request, index_);
  }

  std::optional<Picture> next() override {
    demuxer_.restart_clock();
    Frame frame(allocated(av_frame_alloc()));
    const std::optional<std::int64_t> skipped = receive(*frame);
    if (!skipped) return std::nullopt;
    const bool is_first = !letterbox_;
    demuxer_.check_frames(frame->width, frame->height,
                          frame->format);  // not every codec has a parser
    if (is_first) pads_fourth_byte_ = pads_fourth_byte(demuxer_, *frame);
    if (pads_fourth_byte_) frame->format = AV_PIX_FMT_BGR0;
    if (is_bt601_ && !names_matrix(frame->colorspace)) frame->colorspace = AVCOL_SPC_BT470BG;
    if (is_first) take_traits(*frame);

    const std::int64_t stamp = frame->best_effort_timestamp;
    if (!start_ && stamp != AV_NOPTS_VALUE) start_ = stamp;
    const StreamClock clock{av_q2d(stream_.time_base), start_.value_or(0),
                            1 / traits_.rate.value()};
    if (is_first && !index_ && request_.reopen && stamp != AV_NOPTS_VALUE &&
        PacketParser::knows(codec_->codec_id)) {
      index_ = std::make_shared<PacketIndex>(request_, clock, stamp);
    }
    const double time = stamp == AV_NOPTS_VALUE ? due_ : clock.time(stamp);
    const double duration = clock.duration(duration_of(*frame));
    due_ = time + duration;

    const bool interlaced = has_interlaced_chroma(*frame, stream_);
    std::string loss = new_loss_in(*frame);
    Picture picture = picture_of(std::move(frame));
    picture.loss =
        picture.fitted ? "the size of the frames that differ from the first" : std::move(loss);
    picture.format.interlaced = interlaced && !picture.fitted;
    picture.time = time;
    picture.duration = duration;
    picture.skipped = *skipped;
    return picture;
  }

 private:
  /// How many frames were left out before it. Empty at the end.
  std::optional<std::int64_t> receive(AVFrame& frame) {
    while (true) {
      const int code = avcodec_receive_frame(codec_.get(), &frame);
      if (code == AVERROR_EOF && failure_) std::rethrow_exception(failure_);
      if (code == AVERROR_EOF) {
        skipper_.check_end();
        return std::nullopt;
      }
      if (code == AVERROR(EAGAIN)) {
        feed();
      } else if (code < 0) {
        meet_damage(cause_of(code));
      } else {
        const bool is_patched = is_damaged(frame);
        const std::optional<std::int64_t> skipped = skipper_.count(frame);
        if (!skipped) continue;
        if (is_patched) meet_damage("part of a frame is lost");
        return skipped;
      }
    }
  }

  void feed() {
    bool more = false;
    try {
      more = skipper_.read(*packet_);
      if (more) check_packet();
    } catch (const Error&) {
      // The frames that the decoder still holds are good, and come first.
      failure_ = std::current_exception();
      more = false;
    }
    const int code = send_packet(*codec_, more ? packet_.get() : nullptr);
    if (code < 0) meet_damage(cause_of(code));
  }

  /// FFmpeg does not notice a JPEG whose blocks are complete before its scan ends.
  void check_packet() const {
    if (codec_->codec_id != AV_CODEC_ID_MJPEG || request_.tolerates_loss ||
        request_.check_jpeg == nullptr)
      return;
    const std::string_view jpeg = text_of(packet_->data, packet_->size);
    if (has_zeros_in_scan(jpeg)) request_.check_jpeg(std::as_bytes(std::span(jpeg)));
  }

  /// Live sources lose data and recover, and a broadcast may start between key frames.
  void meet_damage(const std::string& cause) const {
    if (request_.tolerates_loss || (demuxer_.is_broadcast() && !letterbox_)) return;
    fail_damaged(cause);
  }

  AVRational pixel_shape_of(AVFrame& frame) const {
    // The stream's is that of its start, and holds over a frame's only while the size does.
    const bool is_as_stated =
        frame.width == stream_.codecpar->width && frame.height == stream_.codecpar->height;
    return is_as_stated || !letterbox_ ? av_guess_sample_aspect_ratio(nullptr, &stream_, &frame)
                                       : frame.sample_aspect_ratio;
  }

  void take_traits(AVFrame& frame) {
    traits_.pixel_aspect = ratio(pixel_shape_of(frame));
    traits_.fields = fields_of(frame, stream_);
    traits_.colours = colours_of(frame);
    audit_frame(frame, stream_, seen_);
    letterbox_.emplace(Pixels::of(frame).plain(), rational(traits_.pixel_aspect));
  }

  /// Empty unless the frame holds something that its picture will not, and no earlier one did.
  std::string new_loss_in(const AVFrame& frame) {
    const std::size_t known = seen_.losses.size();
    audit_frame(frame, stream_, seen_);
    if (pads_fourth_byte_ && uses_fourth_byte(frame)) seen_.lose("the alpha of a few frames");
    return seen_.losses.size() > known ? seen_.losses[known] : "";
  }

  /// A frame whose size or layout has changed is brought to those of the first.
  Picture picture_of(Frame frame) {
    const Pixels pixels = Pixels::of(*frame);
    const Pixels& first = letterbox_->target();
    if (pixels.format != first.format || pixels.width != first.width ||
        pixels.height != first.height) {
      return letterbox_->convert(*frame, pixel_shape_of(*frame));
    }
    Picture picture{*pixels.picture_format()};
    for (int plane = 0; plane < picture.format.planes(); ++plane) {
      picture.planes[plane] = reinterpret_cast<std::byte*>(frame->data[plane]);
      picture.pitches[plane] = frame->linesize[plane];
    }
    picture.owner = std::move(frame);
    return picture;
  }

  DecodeRequest request_;
  Demuxer demuxer_;
  AVStream& stream_;
  Skipper skipper_;
  std::shared_ptr<PacketIndex> index_;  ///< Null if no frame can be skipped.
  bool from_file_;
  bool is_bt601_;  ///< At any size, unless it says otherwise.
  Codec codec_;
  Traits traits_;
  Packet packet_{allocated(av_packet_alloc())};
  std::exception_ptr failure_;

  std::optional<std::int64_t> start_;  ///< The stamp of time 0.
  double due_ = 0;                     ///< The time of a frame that has no stamp.

  Remarks seen_;
  bool pads_fourth_byte_ = false;
  std::optional<Letterbox> letterbox_;  ///< Empty until the first frame.
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(const DecodeRequest& request) {
  return std::make_unique<FfmpegDecoder>(request);
}

}  // namespace pixfuse::video
