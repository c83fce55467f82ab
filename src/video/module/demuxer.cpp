#include "video/module/demuxer.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <limits>
#include <thread>
#include <utility>

#include "video/bytes.hpp"
#include "video/module/demuxer_list.hpp"
#include "video/module/pixels.hpp"

namespace pixfuse::video {
namespace {

using Kind = DecodeRequest::Kind;

constexpr AVRational kMicroseconds{1, AV_TIME_BASE};

void ask_for_mode(const DecodeRequest& request, Dictionary& options) {
  if (request.width != 0) options.set("video_size", concat(request.width, 'x', request.height));
  if (!request.encoding.empty()) options.set("input_format", request.encoding);
  if (request.fps != 0) {
    const AVRational rate = av_d2q(request.fps, 1 << 20);
    options.set("framerate", concat(rate.num, '/', rate.den));
  }
}

}  // namespace

Demuxer::Demuxer(DecodeRequest request) : request_(std::move(request)) {
  const AVInputFormat* format = nullptr;
  if (request_.kind == Kind::camera && (format = av_find_input_format("v4l2")) == nullptr) {
    fail(Category::unsupported, "this FFmpeg was built without V4L2; install one that has it");
  }
  Dictionary options;
  Owned<AVFormatContext, avformat_free_context> unopened(allocated(avformat_alloc_context()));
  connect(*unopened, options);
  int code = 0;
  if (io_ && (format = listed_demuxer(*io_, request_.name, code)) == nullptr) fail_with(code, true);
  if (io_) start_loss_check(format->name);
  AVFormatContext* context = unopened.release();
  const std::string name = (request_.kind == Kind::file ? "clip" : "") + request_.name;
  code = avformat_open_input(&context, name.c_str(), format, options.entries());
  if (code < 0) fail_with(code, true);  // it has freed the context
  container_.reset(context);
  check_streams();
  if (request_.kind == Kind::camera) return;  // its header says all
  // The demuxer of MOV would skip the packets of a chapter track.
  for (AVStream* stream : streams()) {
    if (is_timing_track(*stream)) stream->discard = AVDISCARD_DEFAULT;
  }
  probe();
  check_streams();
}

Demuxer::Demuxer(std::shared_ptr<Input> file, std::string hint)
    : Demuxer({.name = std::move(hint),
               .input = std::move(file),
               .max_pixels = std::numeric_limits<std::int64_t>::max(),
               .tolerates_loss = true}) {}

void Demuxer::connect(AVFormatContext& context, Dictionary& options) {
  context.interrupt_callback = {
      [](void* self) { return static_cast<Demuxer*>(self)->gave_up() ? 1 : 0; }, this};
  if (request_.kind == Kind::camera) {
    context.flags |= AVFMT_FLAG_NONBLOCK;  // a wait in the driver could not be cancelled
    return ask_for_mode(request_, options);
  }
  if (request_.kind == Kind::stream) {
    context.max_analyze_duration = AV_TIME_BASE / 2;  // instead of 5 s before the first frame
    return;
  }
  const auto read = [](void* opaque, std::uint8_t* data, int size) {
    auto& self = *static_cast<Demuxer*>(opaque);
    try {
      const std::int64_t count = self.request_.input->read(
          {reinterpret_cast<std::byte*>(data), static_cast<std::size_t>(size)});
      const std::string_view bytes = text_of(data, count);
      if (self.head_) *self.head_ += bytes;
      if (self.loss_check_) self.loss_check_->see(self.position_, bytes);
      self.position_ += count;
      return count == 0 ? AVERROR_EOF : static_cast<int>(count);
    } catch (...) {
      self.input_failure_ = std::current_exception();
      return AVERROR(EIO);
    }
  };
  const auto seek = [](void* opaque, std::int64_t position, int whence) -> std::int64_t {
    auto& self = *static_cast<Demuxer*>(opaque);
    Input& input = *self.request_.input;
    if (whence == AVSEEK_SIZE) return *input.size();
    if (whence != SEEK_SET) return AVERROR(EINVAL);
    input.seek(position);
    return self.position_ = position;
  };
  io_ = make_io(this, read, nullptr, request_.input->size() ? +seek : nullptr);
  context.pb = io_.get();
  // Even a listed demuxer may ask for more, as for the external references of a MOV.
  context.io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  options.set("protocol_whitelist", "none");
}

void Demuxer::start_loss_check(std::string_view format) {
  const std::string head = std::exchange(head_, std::nullopt).value_or("");
  if (request_.tolerates_loss) return;
  if (format == "mpegts") loss_check_ = transport_stream_loss_check();
  if (format == "avi") loss_check_ = avi_loss_check(std::bind_front(&Demuxer::peek, this));
  if (loss_check_) loss_check_->see(0, head);
}

std::string Demuxer::peek(std::int64_t position, std::int64_t count) const {
  if (!request_.input || !request_.input->size()) return {};
  std::string bytes = bytes_at(*request_.input, position, count);
  request_.input->seek(position_);
  return bytes;
}

/// FFmpeg learns what no header says by decoding a frame, so that is held to the limit too.
void Demuxer::probe() {
  std::vector<AVDictionary*> options(streams().size());
  for (AVDictionary*& one : options) av_dict_set_int(&one, "max_pixels", most_probed_pixels(), 0);
  const LogWatch watch(container_.get(), complaint_);
  const int code = avformat_find_stream_info(container_.get(), options.data());
  for (AVDictionary*& one : options) av_dict_free(&one);
  if (code < 0) fail_with(code, true);
}

std::int64_t Demuxer::most_probed_pixels() const {
  constexpr int kWidestPixel = 8;
  return std::min<std::int64_t>(request_.max_memory / kWidestPixel,
                                std::numeric_limits<int>::max());
}

void Demuxer::check_streams() const {
  for (const AVStream* stream : streams()) {
    const AVCodecParameters& codec = *stream->codecpar;
    check_pixels(codec.width, codec.height);
    if (codec.codec_type != AVMEDIA_TYPE_VIDEO || is_preview(*stream)) continue;
    check_frames(codec.width, codec.height, codec.format);
    // The parser has read the size even where the decoder was not allowed to.
    if (const AVCodecParserContext* parser = av_stream_get_parser(stream))
      check_frames(parser->width, parser->height, parser->format);
  }
}

void Demuxer::check_frames(int width, int height, int pixel_format) const {
  check_pixels(width, height);
  if (request_.check_memory == nullptr || width <= 0 || height <= 0) return;
  if (pixel_format != AV_PIX_FMT_NONE) {
    const Pixels pixels{static_cast<AVPixelFormat>(pixel_format), width, height};
    request_.check_memory(pixels.plain().picture_format()->image(), request_.max_memory);
  } else if (std::int64_t{width} * height > most_probed_pixels()) {
    request_.check_memory({width, height, 3}, request_.max_memory);
  }
}

void Demuxer::check_pixels(int width, int height) const {
  if (std::int64_t{width} * height <= request_.max_pixels) return;
  fail(Category::limit, "its frames of ", width, 'x', height, " exceed the limit of ",
       request_.max_pixels, " pixels; --max-pixels raises it");
}

AVStream& Demuxer::video() const {
  const int index = av_find_best_stream(container_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (index < 0) fail(Category::unsupported, "it holds no video");
  // FFmpeg may prefer a cover to the film.
  for (AVStream* stream : streams()) {
    const bool is_film = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_preview(*stream);
    if (is_film && is_preview(*streams()[index])) return *stream;
  }
  return *streams()[index];
}

std::int64_t Demuxer::start(AVRational tick) const {
  const std::int64_t start = container_->start_time;
  // Just before 0 lies the delay of a sound encoder, which is not played.
  const bool is_delay = start < 0 && start > -AV_TIME_BASE / 10;
  return start == AV_NOPTS_VALUE || is_delay ? 0 : av_rescale_q(start, kMicroseconds, tick);
}

bool Demuxer::is_broadcast() const { return (container_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

void Demuxer::restart_clock() { started_ = Clock::now(); }

void Demuxer::cancel() {
  cancelled_ = true;
  if (request_.input) request_.input->cancel();
}

bool Demuxer::gave_up() const {
  const std::chrono::duration<double> waited = Clock::now() - started_.load();
  return cancelled_ || (request_.kind != Kind::file && waited.count() > request_.timeout);
}

bool Demuxer::read(AVPacket& packet) {
  const LogWatch watch(container_.get(), complaint_);
  av_packet_unref(&packet);
  int code = AVERROR_EXIT;
  while (!gave_up() && (code = av_read_frame(container_.get(), &packet)) == AVERROR(EAGAIN)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (cancelled_) return false;
  if (gave_up() || input_failure_ || (code < 0 && code != AVERROR_EOF)) fail_with(code, false);
  if (request_.kind == Kind::file && !is_broadcast()) {
    if (code == AVERROR_EOF && !complaint_.empty()) fail_damaged(complaint_);
    if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) fail_damaged("a packet is incomplete");
  }
  if (code < 0) {
    if (loss_check_) loss_check_->check_end();
    return false;
  }
  const AVStream& stream = *streams()[packet.stream_index];
  if (loss_check_) loss_check_->check(packet, stream);
  const bool is_video = stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
  if (is_video && (packet.flags & AV_PKT_FLAG_KEY) != 0) check_streams();  // it may change the size
  if (is_broadcast()) close_jump(packet);
  return true;
}

bool Demuxer::read_intact(AVPacket& packet) {
  try {
    return read(packet);
  } catch (const Error&) {
    return false;
  }
}

bool Demuxer::read_frame(AVPacket& packet, int stream) {
  while (read(packet)) {
    if (packet.stream_index == stream && packet.size > 0) return true;
  }
  return false;
}

bool Demuxer::seek(int stream, std::int64_t stamp) {
  // The others search by trial, and may land within a packet.
  const std::string_view name = container_->iformat->name;
  if (!is_among("mov", name) && !is_among("matroska", name)) return false;
  check(av_seek_frame(container_.get(), stream, stamp, AVSEEK_FLAG_BACKWARD), "it cannot seek");
  return true;
}

/// Where recordings were joined, times jump. One shift for all streams keeps them in step.
void Demuxer::close_jump(AVPacket& packet) {
  constexpr std::int64_t kBack = -AV_TIME_BASE / 10;
  constexpr std::int64_t kForward = std::int64_t{kLongestGapSeconds} * AV_TIME_BASE;
  const AVStream& stream = *streams()[packet.stream_index];
  const AVMediaType type = stream.codecpar->codec_type;
  if (packet.dts == AV_NOPTS_VALUE || (type != AVMEDIA_TYPE_VIDEO && type != AVMEDIA_TYPE_AUDIO)) {
    return;
  }
  due_.resize(streams().size(), AV_NOPTS_VALUE);
  std::int64_t& due = due_[packet.stream_index];
  const std::int64_t time = av_rescale_q(packet.dts, stream.time_base, kMicroseconds);
  if (due != AV_NOPTS_VALUE && (time + shift_ - due < kBack || time + shift_ - due > kForward)) {
    shift_ = due - time;
  }
  due = time + shift_ + av_rescale_q(packet.duration, stream.time_base, kMicroseconds);
  const std::int64_t ticks = av_rescale_q(shift_, kMicroseconds, stream.time_base);
  packet.dts += ticks;
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += ticks;
}

void Demuxer::fail_with(int code, bool opening) const {
  if (input_failure_) std::rethrow_exception(input_failure_);
  const std::string cause = cause_of(code);
  if (request_.kind == Kind::file) {
    fail(Category::file,
         opening ? "it is damaged, or not video: " : "it is damaged or cut short: ", cause);
  }
  const char* source = request_.kind == Kind::camera ? "the camera" : "the stream";
  const Category category = request_.kind == Kind::camera ? Category::device : Category::file;
  if (gave_up()) {
    std::array<char, 32> seconds{};
    std::snprintf(seconds.data(), seconds.size(), "%g", request_.timeout);
    fail(category, source, " gave no frame for ", seconds.data(),
         " s; check that it is on and connected");
  }
  if (request_.kind == Kind::camera && code == AVERROR(EBUSY)) {
    fail(category, "the camera is busy; close the program that is using it");
  }
  if (request_.kind == Kind::camera && code == AVERROR(ENODEV)) {
    fail(category, "the camera has been unplugged");
  }
  fail(category, source, opening ? " cannot be opened: " : " has failed: ", cause);
}

}  // namespace pixfuse::video
