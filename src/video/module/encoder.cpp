#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "video/module/encoder_choice.hpp"
#include "video/module/muxer.hpp"
#include "video/module/parts.hpp"
#include "video/module/pixels.hpp"
#include "video/module/sound.hpp"

namespace pixfuse::video {
namespace {

/// A frame that shares the picture's memory, for as long as the encoder wants it.
Frame frame_of(const Picture& picture) {
  Frame frame(allocated(av_frame_alloc()));
  lend(picture, *frame);
  const int last = picture.format.planes() - 1;
  const std::int64_t bytes = picture.row(last, picture.format.rows(last)) - picture.planes[0];
  using Owner = std::shared_ptr<void>;
  auto owner = std::make_unique<Owner>(picture.owner);
  frame->buf[0] = allocated(av_buffer_create(
      frame->data[0], bytes, [](void* held, std::uint8_t*) { delete static_cast<Owner*>(held); },
      owner.get(), 0));
  static_cast<void>(owner.release());
  return frame;
}

class FfmpegEncoder final : public Encoder {
 public:
  explicit FfmpegEncoder(const EncodeRequest& request)
      : muxer_(request.file, request.extension),
        codec_(open_encoder(request, muxer_, notes_)),
        stream_(muxer_.add_stream(*codec_)),
        stored_{codec_->pix_fmt, codec_->width, codec_->height, codec_->colorspace,
                codec_->color_range == AVCOL_RANGE_JPEG},
        taken_(stored_),
        cut_start_(request.cut_start) {
    if (!stored_.picture_format() || (stored_.has_alpha() && !request.image.alpha)) {
      Format image = request.image;
      if (!stored_.has_alpha()) image.channels = std::min(image.channels, 3);
      taken_.format = pixel_format_of(image);
      taken_.full_range = true;
    }
    stream_.avg_frame_rate = codec_->framerate;
    stream_.sample_aspect_ratio = codec_->sample_aspect_ratio;
    if (request.traits.orientation != Orientation{}) {
      set_orientation(stream_, request.traits.orientation);
      if (request.extension != "mp4" && request.extension != "m4v" && request.extension != "mov") {
        notes_.emplace_back("only MP4 and MOV are sure to say that frames are to be turned");
      }
    }
    if (request.sound) sound_.emplace(request.sound, muxer_, notes_);
    muxer_.start();
  }

  [[nodiscard]] PictureFormat format() const override { return *taken_.picture_format(); }
  std::vector<std::string> take_notes() override { return std::exchange(notes_, {}); }

  void write(const Picture& picture) override {
    if (!last_stamp_ && cut_start_) {
      origin_ = picture.time;
      if (sound_) sound_->cut_start(origin_);
    }
    Frame frame = frame_of(picture);
    if (taken_ != stored_) frame = converted(*frame);
    frame->format = codec_->pix_fmt;
    frame->width = codec_->width;
    frame->height = codec_->height;
    frame->color_range = codec_->color_range;
    frame->colorspace = codec_->colorspace;
    frame->color_primaries = codec_->color_primaries;
    frame->color_trc = codec_->color_trc;
    frame->sample_aspect_ratio = codec_->sample_aspect_ratio;
    frame->quality = codec_->global_quality;
    frame->pts = stamp(picture);
    send(frame.get());
  }

  void finish(bool whole) override {
    send(nullptr);
    if (sound_) {
      sound_->write_until(whole ? std::numeric_limits<double>::infinity() : end_);
      sound_->finish();
    }
    muxer_.finish();
  }

 private:
  const Frame& spare_frame() {
    const auto idle = [](const Frame& frame) { return av_frame_is_writable(frame.get()) != 0; };
    if (const auto found = std::ranges::find_if(spares_, idle); found != spares_.end())
      return *found;
    const Frame& frame = spares_.emplace_back(allocated(av_frame_alloc()));
    frame->format = stored_.format;
    frame->width = stored_.width;
    frame->height = stored_.height;
    check(av_frame_get_buffer(frame.get(), 0), "a frame cannot be made", Category::limit);
    return frame;
  }

  Frame converted(const AVFrame& frame) {
    const Frame& spare = spare_frame();
    scaler_.convert(frame, taken_, *spare, stored_);
    return Frame(allocated(av_frame_clone(spare.get())));
  }

  /// Each frame gets a tick of its own, even if its time is not after the last one's.
  std::int64_t stamp(const Picture& picture) {
    const double tick = av_q2d(codec_->time_base);
    std::int64_t stamp = std::llround((picture.time - origin_) / tick);
    if (last_stamp_ && stamp <= *last_stamp_) {
      stamp = *last_stamp_ + 1;
      if (!std::exchange(crowded_, true)) {
        notes_.emplace_back("some frames were too close in time for this format, and come later");
      }
    }
    last_stamp_ = stamp;
    durations_[stamp] = std::max(std::llround(picture.duration / tick), 1LL);
    end_ = picture.time - origin_ + picture.duration;
    return stamp;
  }

  void send(const AVFrame* frame) {
    encode(codec_.get(), frame, packet_.get(), [&](AVPacket& packet) {
      if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
      if (sound_) sound_->write_until(static_cast<double>(packet.dts) * av_q2d(codec_->time_base));
      muxer_.write(packet, codec_->time_base, stream_);
    });
  }

  std::vector<std::string> notes_;
  Muxer muxer_;
  Codec codec_;
  AVStream& stream_;
  std::optional<Sound> sound_;
  Packet packet_{allocated(av_packet_alloc())};

  Pixels stored_;  ///< What the encoder takes.
  Pixels taken_;   ///< What the library gives.
  Scaler scaler_;
  std::vector<Frame> spares_;

  bool cut_start_;
  bool crowded_ = false;
  double origin_ = 0;  ///< The pictures' time at the output's 0.
  double end_ = 0;     ///< Of the last frame, in the output's time.
  std::optional<std::int64_t> last_stamp_;
  std::map<std::int64_t, std::int64_t> durations_;  ///< By stamp; encoders do not pass them on.
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const EncodeRequest& request) {
  return std::make_unique<FfmpegEncoder>(request);
}

}  // namespace pixfuse::video
