#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "video/bytes.hpp"
#include "video/module/encoder_choice.hpp"
#include "video/module/metadata.hpp"
#include "video/module/muxer.hpp"
#include "video/module/parts.hpp"
#include "video/module/pixels.hpp"
#include "video/module/tracks.hpp"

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

/// What the library is to give, for swscale to make `stored` of if the two differ.
Pixels taken_for(const Pixels& stored, Format image) {
  if (stored.picture_format() && (image.alpha || !stored.has_alpha())) return stored;
  if (stored.is_yuv() && !stored.has_alpha()) return stored.plain();  // it is only repacked
  if (!stored.has_alpha()) image.channels = std::min(image.channels, 3);
  return {pixel_format_of(image), stored.width, stored.height, stored.matrix, true};
}

/// MP4 and MOV are often named like each other, and so are Matroska and WebM. A replacement is what
/// its original was.
EncodeRequest settled(EncodeRequest request, const Original* original) {
  if (request.purpose != Purpose::replacement || original == nullptr) return request;
  for (const std::string_view family : {"mp4,m4v,mov", "mkv,webm"}) {
    if (is_among(request.extension, family) && is_among(original->extension(), family)) {
      request.extension = original->extension();
    }
  }
  return request;
}

class FfmpegEncoder final : public Encoder {
 public:
  explicit FfmpegEncoder(const EncodeRequest& request)
      : original_(request.keep_all ? std::make_unique<Original>(request.source, request.source_hint)
                                   : nullptr),
        request_(settled(request, original_.get())),
        muxer_(request.file, request_.extension),
        codec_(open_encoder(request_, original_.get(), muxer_, remarks_)),
        stored_(Pixels::of(*codec_)),
        taken_(taken_for(stored_, request.image)) {
    add_streams();
    if (request.purpose == Purpose::recording) muxer_.record(*stream_);
    muxer_.start();
    if (request.file == nullptr && tracks_) tracks_->rehearse();
  }

  [[nodiscard]] PictureFormat format() const override {
    PictureFormat format = *taken_.picture_format();
    format.interlaced = codec_->field_order > AV_FIELD_PROGRESSIVE;
    return format;
  }
  std::vector<std::string> take_notes() override { return std::exchange(remarks_.notes, {}); }
  [[nodiscard]] std::vector<std::string> losses() const override { return remarks_.losses; }
  [[nodiscard]] bool has_location() const override { return remarks_.has_location; }
  [[nodiscard]] bool replaces_losslessly() const override { return remarks_.replaces_losslessly; }

  void write(const Picture& picture) override {
    if (!last_stamp_) {
      // The first frame moves onto a tick, which may be as long as a frame, and the sound with it.
      origin_ = request_.cut_start ? picture.time
                                   : std::remainder(picture.time, av_q2d(codec_->time_base));
      if (tracks_) tracks_->start_at(origin_);
    }
    Frame frame = frame_of(picture);
    if (taken_ != stored_) frame = converted(*frame);
    describe_frame(*codec_, *frame);
    frame->pts = stamp(picture);
    ++frames_;
    send(frame.get());
  }

  void finish(bool whole) override {
    send(nullptr);
    if (tracks_) {
      tracks_->write_until(whole ? std::numeric_limits<double>::infinity() : end_);
      tracks_->finish();
    }
    muxer_.finish();
  }

 private:
  void add_streams() {
    if (original_) metadata_.emplace(request_, *original_, muxer_, remarks_);
    if (original_ || request_.sound) {
      tracks_.emplace(request_, metadata_ ? &*metadata_ : nullptr, muxer_, remarks_);
    }
    // With the metadata, the order of the tracks is kept too.
    if (original_) tracks_->add_until(original_->video().index);
    stream_ = &muxer_.add_stream(*codec_);
    if (metadata_) metadata_->describe_video(*codec_, *stream_);
    if (tracks_) tracks_->add_until(std::numeric_limits<int>::max());

    if (request_.traits.orientation == Orientation{}) return;
    set_orientation(*stream_, request_.traits.orientation);
    if (!muxer_.is_iso()) {
      remarks_.notes.emplace_back("only MP4 and MOV are sure to say that frames are to be turned");
    }
  }

  const Frame& spare_frame() {
    const auto idle = [](const Frame& frame) { return av_frame_is_writable(frame.get()) != 0; };
    const auto found = std::ranges::find_if(spares_, idle);
    return found != spares_.end() ? *found : spares_.emplace_back(blank_frame(stored_));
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
        remarks_.notes.emplace_back(
            "some frames were too close in time for this format, and come later");
      }
    }
    last_stamp_ = stamp;
    durations_[stamp] = std::max(std::llround(picture.duration / tick), 1LL);
    end_ = picture.time - origin_ + picture.duration;
    return stamp;
  }

  void send(const AVFrame* frame) {
    encode(codec_.get(), frame, packet_.get(), [&](AVPacket& packet) {
      // x265 makes up the decoding times of a clip that is shorter than its own delay.
      if (codec_->codec_id == AV_CODEC_ID_HEVC && frames_ <= 2) packet.dts = packet.pts;
      if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
      if (tracks_)
        tracks_->write_until(static_cast<double>(packet.dts) * av_q2d(codec_->time_base));
      muxer_.write(packet, codec_->time_base, *stream_);
    });
  }

  Remarks remarks_;
  std::unique_ptr<Original> original_;  ///< Null unless its metadata is kept.
  EncodeRequest request_;
  Muxer muxer_;
  Codec codec_;
  AVStream* stream_ = nullptr;
  std::optional<Metadata> metadata_;
  std::optional<Tracks> tracks_;
  Packet packet_{allocated(av_packet_alloc())};

  Pixels stored_;  ///< What the encoder takes.
  Pixels taken_;   ///< What the library gives.
  Scaler scaler_;
  std::vector<Frame> spares_;

  std::int64_t frames_ = 0;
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
