#include "video/reader.hpp"

#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/path.hpp"
#include "engine/view_checks.hpp"
#include "pixfuse/io.hpp"
#include "video/cameras.hpp"
#include "video/colour.hpp"
#include "video/decoder_memory.hpp"
#include "video/geometry.hpp"
#include "video/module.hpp"
#include "video/pattern.hpp"
#include "video/still_metadata.hpp"
#include "video/y4m.hpp"

namespace pixfuse {
namespace {

using video::DecodeRequest;
using video::Feed;

void check_options(const VideoReadOptions& options, bool has_modes) {
  if (options.first < 0 || options.end.value_or(options.first) < options.first) {
    fail(Category::argument, "a range of frames starts at 0 or later, and not after its end");
  }
  if (!(options.timeout > 0)) fail(Category::argument, "the time-out must be above 0");
  if (!has_modes && (options.width != 0 || options.height != 0 || options.fps != 0)) {
    fail(Category::argument, "only a camera or `test` can be asked for a size or a rate; ",
         "to change this source's size, start the pipeline with `resize`");
  }
}

void check_jpeg(std::span<const std::byte> file) {
  try {
    Reader reader(file);
    reader.set_draft_size({1, 1});  // all of the scan is parsed even so

    reader.read();
  } catch (const Error& error) {
    if (error.category() != Category::file) return;  // FFmpeg reads kinds that libjpeg does not
    fail(Category::file, "it is damaged: ", error.what());
  }
}

DecodeRequest request_for(DecodeRequest::Kind kind, const std::string& name,
                          const VideoReadOptions& options) {
  return {.kind = kind,
          .name = name,
          .max_pixels = options.max_pixels,
          .max_memory = options.max_memory,
          .check_memory = video::check_decoder_memory,
          .check_jpeg = check_jpeg,
          .tolerates_loss = kind != DecodeRequest::Kind::file,
          .threads = options.threads,
          .timeout = options.timeout};
}

std::unique_ptr<video::Decoder> file_decoder(const std::shared_ptr<video::FileInput>& file,
                                             const std::filesystem::path& path,
                                             const VideoReadOptions& options, bool live) {
  if (file->starts_with(video::kY4mSignature)) return video::y4m_decoder(file, options);
  DecodeRequest request = request_for(DecodeRequest::Kind::file, path.extension(), options);
  request.input = file;
  request.tolerates_loss = live;
  return video::load_module("video other than Y4M").decoder(request);
}

std::string name_of(const std::filesystem::path& path) {
  return path.native() == video::kStandardStream ? "standard input" : checked_path(path.native());
}

/// As in `rtsp://host/path`.
bool is_address(std::string_view source) {
  const std::size_t end = source.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
  return end != 0 && end != source.npos && source.substr(end).starts_with("://");
}

/// Addresses of cameras often hold one, and messages end up in logs.
std::string without_password(std::string address) {
  const std::size_t host = address.find("://") + 3;
  const std::size_t at = address.rfind('@', address.find('/', host));
  if (at != address.npos) address.erase(host, at + 1 - host);
  return address;
}

}  // namespace

VideoReader::State::State(std::string source_name, std::unique_ptr<video::Decoder> decoder,
                          std::shared_ptr<video::FileInput> input, bool is_live,
                          const VideoReadOptions& read_options)
    : name(std::move(source_name)), file(std::move(input)), live(is_live), options(read_options) {
  // Only a decoded picture is sure of its format.
  std::optional<video::Picture> opening = decoder->next();
  if (!opening) fail(Category::file, "it has no frames");
  format = opening->format.image();
  check_format(format, options.max_pixels);
  video::check_decoder_memory(format, options.max_memory);
  traits = decoder->traits();

  if (options.orient && traits.orientation != video::Orientation{}) {
    const auto [mirrored, quarter_turns] = std::exchange(traits.orientation, {});
    const Pipeline steps =
        (mirrored ? Pipeline().flip("horizontal") : Pipeline()).rotate(90 * quarter_turns);
    turn = steps.prepare(
        format,
        {.device = Device::cpu(), .threads = options.threads, .max_pixels = options.max_pixels});
    stored.emplace(format);
    progress->turn = steps.transform(format);
    traits = video::moved(traits, format, turn->output_format(), progress->turn);
    format = turn->output_format();
  }
  format.profile = video::profile_of_frames(traits, format);
  const Feed::Mode live_mode = traits.real_time ? Feed::Mode::newest : Feed::Mode::paced;
  feed.emplace(std::move(decoder), std::move(*opening), live ? live_mode : Feed::Mode::every,
               options.first, options.end.value_or(std::numeric_limits<std::int64_t>::max()));
}

Feed& VideoReader::State::own_feed() {
  check_process("video reader");
  return *feed;
}

std::optional<Feed::Entry> VideoReader::State::take() {
  Feed& frames = own_feed();
  try {
    std::optional<Feed::Entry> entry = frames.take();
    if (entry && entry->index == options.first) progress->first_time = entry->picture.time;
    if (!entry) progress->exhausted = !options.end || feed->decoded() < *options.end;
    return entry;
  } catch (const Error& error) {
    throw error.reworded(concat(name, ": ", error.what(), " (the first ", feed->decoded(),
                                " frames could be read)"));
  }
}

void VideoReader::State::store(const video::Picture& picture, const View& into) {
  video::to_image(picture, turn ? stored->view() : into, options.threads);
  if (turn) turn->run(*stored, into);
  if (!live) progress->latest = picture;
}

VideoReader::VideoReader(const std::filesystem::path& path, const VideoReadOptions& options) {
  video::naming(name_of(path), [&] {
    check_options(options, false);
    const auto file = std::make_shared<video::FileInput>(path);
    state_ = std::make_unique<State>(name_of(path), file_decoder(file, path, options, false), file,
                                     false, options);
  });
}

VideoReader VideoReader::live(const std::string& source, const VideoReadOptions& options) {
  const std::optional<std::string> camera = video::camera_path(checked_path(source));
  const std::string name =
      camera.value_or(is_address(source) ? without_password(source) : name_of(source));
  return video::naming(name, [&] {
    check_options(options, camera || source == "test");
    std::shared_ptr<video::FileInput> file;
    std::unique_ptr<video::Decoder> decoder;
    if (source == "test") {
      decoder = video::test_pattern(options);
    } else if (camera) {
      DecodeRequest request = request_for(DecodeRequest::Kind::camera, *camera, options);
      video::choose_mode(options, request);
      decoder = video::load_module("a camera").decoder(request);
    } else if (is_address(source)) {
      const DecodeRequest request = request_for(DecodeRequest::Kind::stream, source, options);
      decoder = video::load_module("a stream").decoder(request);
    } else {
      file = std::make_shared<video::FileInput>(source);
      decoder = file_decoder(file, source, options, true);
    }
    return VideoReader(std::make_unique<State>(name, std::move(decoder), file, true, options));
  });
}

VideoReader::VideoReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
VideoReader::VideoReader(VideoReader&& other) noexcept = default;
VideoReader& VideoReader::operator=(VideoReader&& other) noexcept = default;
VideoReader::~VideoReader() = default;

Format VideoReader::format() const { return state_->format; }
double VideoReader::fps() const { return state_->traits.rate.value(); }
std::optional<std::int64_t> VideoReader::frames() const { return state_->traits.frames; }
std::int64_t VideoReader::dropped() const { return state_->own_feed().dropped(); }
bool VideoReader::wait(double seconds) { return state_->own_feed().wait(seconds); }
void VideoReader::pause() { state_->own_feed().pause(); }

std::optional<VideoFrame> VideoReader::read() {
  if (!state_->upright) state_->upright.emplace(format());
  return read(*state_->upright);
}

std::optional<VideoFrame> VideoReader::read(const View& into) {
  if (into.format() != format() || into.frames() != 1) {
    fail(Category::argument, state_->name, " gives one frame of ", to_string(format()),
         " at a time, which this image cannot take; make it with the reader's format()");
  }
  if (is_gpu(into.device())) {
    std::optional<VideoFrame> frame = read();
    if (frame) copy(std::exchange(frame->image, into), into);
    return frame;
  }
  const std::optional<Feed::Entry> entry = state_->take();
  if (!entry) return std::nullopt;
  state_->store(entry->picture, into);
  ConstView image = into;
  image.set_profile(state_->format.profile);
  return VideoFrame{
      image,          entry->index,         entry->picture.time, entry->picture.duration,
      entry->arrival, entry->picture.fitted};
}

}  // namespace pixfuse
