#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/pending_file.hpp"
#include "pixfuse/video.hpp"
#include "video/adapter.hpp"
#include "video/colour.hpp"
#include "video/drain.hpp"
#include "video/module.hpp"
#include "video/rate.hpp"
#include "video/reader.hpp"
#include "video/y4m.hpp"

namespace pixfuse {
namespace {

std::string container_of(const std::filesystem::path& path, std::string extension) {
  if (extension.empty()) {
    extension = path.native() == video::kStandardStream ? "y4m" : path.extension().string();
  }
  if (extension.starts_with('.')) extension.erase(0, 1);
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::vector<std::string> known = video_extensions();
  if (std::ranges::count(known, extension) == 0) {
    std::string list;
    for (const std::string& name : known) list += concat(list.empty() ? "." : ", .", name);
    fail(Category::argument, "the name of a clip ends in one of ", list);
  }
  return extension;
}

/// What an encoder is offered: gray, RGB or RGBA.
Format offered_format(const Format& format) {
  check_format(format);
  if (format.type != Type::u8 && format.type != Type::u16) {
    fail(Category::unsupported, "video cannot hold ", to_string(format.type),
         "; end the pipeline with `convert u8` or `convert u16`");
  }
  const int colours = video::is_gray(format) ? 1 : 3;
  return {format.width, format.height,     format.alpha ? 4 : colours,
          format.type,  ChannelOrder::rgb, format.alpha};
}

}  // namespace

struct VideoWriter::State {
  State(const std::filesystem::path& path, const Format& format, const VideoWriteOptions& options,
        const VideoReader::State* source);

  /// Adds what the source hands on.
  void follow(const VideoReader::State& source, const VideoWriteOptions& options,
              video::EncodeRequest& request);
  void check_open() const;
  void write(const ConstView& frame, double time, double duration);

  std::string name;
  int threads;
  double frame_time = 0;
  bool empty = true;
  double next_time = 0;
  bool finished = false;
  std::shared_ptr<const std::atomic<bool>> source_exhausted;
  std::vector<std::string> notes;

  std::optional<io::PendingFile> file;  ///< Empty for standard output.
  std::optional<video::Adapter> adapter;
  video::PictureFormat picture_format;
  video::PicturePool pool;
  std::optional<video::Drain> drain;
};

VideoWriter::State::State(const std::filesystem::path& path, const Format& format,
                          const VideoWriteOptions& options, const VideoReader::State* source)
    : threads(options.threads) {
  video::EncodeRequest request{.extension = container_of(path, options.extension),
                               .image = offered_format(format),
                               .settings = options.settings,
                               .threads = threads};
  if (source != nullptr) follow(*source, options, request);
  if (options.fps != 0) {
    const video::Traits paced = video::at_rate(options.fps);
    request.traits.rate = paced.rate;
    request.traits.tick = paced.tick;
  } else if (source == nullptr) {
    request.traits.tick = {1, 90000};  // the caller's times may be any
  }
  frame_time = 1 / request.traits.rate.value();

  if (path.native() != video::kStandardStream) file.emplace(path);
  request.file = file ? file->file() : stdout;
  std::unique_ptr<video::Encoder> encoder =
      request.extension == "y4m" ? video::y4m_encoder(request)
                                 : video::load_module("video other than Y4M").encoder(request);
  picture_format = encoder->format();
  // Luma and chroma are made straight from gray, and from either depth.
  const bool direct = picture_format.yuv;
  adapter.emplace(format, direct && video::is_gray(format) ? 1 : picture_format.channels,
                  direct ? format.type : picture_format.image().type, threads);
  if (format.alpha && picture_format.channels != 4) {
    notes.emplace_back("this codec holds no alpha, so the frames are laid over white");
  }
  drain.emplace(std::move(encoder));
}

void VideoWriter::State::follow(const VideoReader::State& source, const VideoWriteOptions& options,
                                video::EncodeRequest& request) {
  request.traits = source.traits;
  request.live = source.live;
  request.cut_start = source.options.first > 0 || source.traits.real_time;
  source_exhausted = source.exhausted;
  if (source.traits.has_subtitles) notes.emplace_back("the subtitles are left out");
  if (!source.traits.has_sound || !options.sound) return;
  if (options.fps != 0) {
    notes.emplace_back("the sound is left out, since the rate was changed");
  } else if (source.file && source.file->size()) {
    request.sound = std::make_shared<video::FileInput>(*source.file);
  } else {
    notes.emplace_back("the sound is left out: it is kept only from a file");
  }
}

void VideoWriter::State::check_open() const {
  if (finished) fail(Category::argument, "the clip has been finished");
}

void VideoWriter::State::write(const ConstView& frame, double time, double duration) {
  check_open();
  if (frame.format() != adapter->input()) {
    fail(Category::unsupported, "a clip's frames have one format, ", to_string(adapter->input()),
         ", but this one is ", to_string(frame.format()),
         "; make them alike, as with `rgb | resize WxH fit=pad`");
  }
  if (frame.frames() != 1) fail(Category::argument, "a time belongs to one frame, not a batch");
  if (!(std::abs(time) < 1e9 && duration >= 0 && duration < 1e9)) {
    fail(Category::argument, "a frame cannot start at ", time, " s and last ", duration, " s");
  }
  video::Picture picture = pool.take(picture_format);
  video::to_picture((*adapter)(frame), picture, threads);
  picture.time = time;
  picture.duration = duration > 0 ? duration : frame_time;
  empty = false;
  next_time = time + picture.duration;
  drain->put(std::move(picture));
}

VideoWriter::VideoWriter(const std::filesystem::path& path, const Format& format,
                         const VideoWriteOptions& options) {
  const std::string name = path.native() == video::kStandardStream ? "standard output" : path;
  const VideoReader::State* source = options.source ? options.source->state_.get() : nullptr;
  state_ =
      video::naming(name, [&] { return std::make_unique<State>(path, format, options, source); });
  state_->name = name;
}

VideoWriter::VideoWriter(VideoWriter&& other) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&& other) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const ConstView& image) {
  for (std::int64_t index = 0; index < image.frames(); ++index) {
    write(image.frame(index), state_->next_time);
  }
}

void VideoWriter::write(const ConstView& image, double time, double duration) {
  video::naming(state_->name, [&] { state_->write(image, time, duration); });
}

void VideoWriter::finish() {
  State& state = *state_;
  video::naming(state.name, [&] {
    state.check_open();
    if (state.empty) fail(Category::file, "there is no frame to write");
    state.finished = true;
    state.drain->finish(state.source_exhausted && *state.source_exhausted);
    if (state.file) return state.file->commit(false);
    if (std::fflush(stdout) != 0) io::fail_with_errno();
  });
}

std::vector<std::string> VideoWriter::notes() const {
  std::vector<std::string> notes = state_->drain->notes();
  notes.insert(notes.end(), state_->notes.begin(), state_->notes.end());
  return notes;
}

std::vector<std::string> video_extensions() {
  return {"avi", "m4v", "mkv", "mov", "mp4", "ts", "webm", "y4m"};
}

}  // namespace pixfuse
