#include "video/clip_writer.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "video/colour.hpp"
#include "video/rate.hpp"
#include "video/reader.hpp"
#include "video/y4m.hpp"

namespace pixfuse::video {
namespace {

/// What an encoder is offered: gray, RGB or RGBA.
Format offered_format(const Format& format) {
  check_format(format);
  if (format.type != Type::u8 && format.type != Type::u16) {
    fail(Category::unsupported, "video cannot hold ", to_string(format.type),
         "; end the pipeline with `convert u8` or `convert u16`");
  }
  const int colours = is_gray(format) ? 1 : 3;
  return {format.width, format.height,     format.alpha ? 4 : colours,
          format.type,  ChannelOrder::rgb, format.alpha};
}

}  // namespace

std::string container_of(const std::filesystem::path& path, std::string extension) {
  if (extension.empty()) {
    extension = path.native() == kStandardStream ? "y4m" : path.extension().string();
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

ClipWriter::ClipWriter(const Format& format, const VideoWriteOptions& options, Purpose /*purpose*/,
                       const std::function<std::FILE*()>& open)
    : threads_(options.threads) {
  EncodeRequest request{.extension = options.extension,
                        .image = offered_format(format),
                        .settings = options.settings,
                        .threads = threads_};
  if (options.source != nullptr) follow(*options.source->state_, options, request);
  if (options.fps != 0) {
    const Traits paced = at_rate(options.fps);
    request.traits.rate = paced.rate;
    request.traits.tick = paced.tick;
  } else if (options.source == nullptr) {
    request.traits.tick = {1, 90000};  // the caller's times may be any
  }
  frame_time_ = 1 / request.traits.rate.value();

  request.file = open();
  std::unique_ptr<Encoder> encoder = request.extension == "y4m"
                                         ? y4m_encoder(request)
                                         : load_module("video other than Y4M").encoder(request);
  picture_format_ = encoder->format();
  // Luma and chroma are made straight from gray, and from either depth.
  const bool direct = picture_format_.yuv;
  adapter_.emplace(format, direct && is_gray(format) ? 1 : picture_format_.channels,
                   direct ? format.type : picture_format_.image().type, threads_);
  if (format.alpha && picture_format_.channels != 4) {
    notes_.emplace_back("this codec holds no alpha, so the frames are laid over white");
  }
  drain_.emplace(std::move(encoder));
}

void ClipWriter::follow(const VideoReader::State& source, const VideoWriteOptions& options,
                        EncodeRequest& request) {
  request.traits = source.traits;
  request.live = source.live;
  request.cut_start = source.options.first > 0 || source.traits.real_time;
  source_exhausted_ = source.exhausted;
  if (source.traits.has_subtitles) notes_.emplace_back("the subtitles are left out");
  if (!source.traits.has_sound || !options.sound) return;
  if (options.fps != 0) {
    notes_.emplace_back("the sound is left out, since the rate was changed");
  } else if (source.file && source.file->size()) {
    request.sound = std::make_shared<FileInput>(*source.file);
  } else {
    notes_.emplace_back("the sound is left out: it is kept only from a file");
  }
}

void ClipWriter::check_open() const {
  if (finished_) fail(Category::argument, "the clip has been finished");
}

void ClipWriter::write(const ConstView& frame, double time, double duration) {
  check_open();
  if (frame.format() != adapter_->input()) {
    fail(Category::unsupported, "a clip's frames have one format, ", to_string(adapter_->input()),
         ", but this one is ", to_string(frame.format()),
         "; make them alike, as with `rgb | resize WxH fit=pad`");
  }
  if (frame.frames() != 1) fail(Category::argument, "a time belongs to one frame, not a batch");
  if (!(std::abs(time) < 1e9 && duration >= 0 && duration < 1e9)) {
    fail(Category::argument, "a frame cannot start at ", time, " s and last ", duration, " s");
  }
  Picture picture = pool_.take(picture_format_);
  to_picture((*adapter_)(frame), picture, threads_);
  picture.time = time;
  picture.duration = duration > 0 ? duration : frame_time_;
  empty_ = false;
  next_time_ = time + picture.duration;
  drain_->put(std::move(picture));
}

std::vector<std::string> ClipWriter::losses(const Format& /*format*/,
                                            const VideoWriteOptions& options) {
  if (options.source->state_->traits.has_subtitles) return {"subtitles"};
  return {};
}

void ClipWriter::finish() {
  check_open();
  if (empty_) fail(Category::file, "there is no frame to write");
  finished_ = true;
  drain_->finish(source_exhausted_ && *source_exhausted_);
}

std::vector<std::string> ClipWriter::notes() const {
  std::vector<std::string> notes = drain_->notes();
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  return notes;
}

}  // namespace pixfuse::video
