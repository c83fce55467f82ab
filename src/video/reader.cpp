#include "video/reader.hpp"

#include <algorithm>
#include <numeric>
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
  decltype(DecodeRequest::reopen) reopen;
  if (file->size() && !live) reopen = [file] { return std::make_shared<video::FileInput>(*file); };
  if (file->starts_with(video::kY4mSignature)) return video::y4m_decoder(file, options, reopen);
  DecodeRequest request = request_for(DecodeRequest::Kind::file, path.extension(), options);
  request.input = file;
  request.reopen = reopen;
  request.tolerates_loss = live;
  return video::load_module("video other than Y4M").decoder(request);
}

/// Only a decoded picture is sure of its format and its traits.
video::Picture opening_of(video::Decoder& decoder) {
  std::optional<video::Picture> opening = decoder.next();
  if (!opening) fail(Category::file, "it has no frames");
  return std::move(*opening);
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
    : name(std::move(source_name)),
      file(std::move(input)),
      live(is_live),
      options(read_options),
      range{options.first, options.end.value_or(FrameRange().end)} {
  video::Picture opening = opening_of(*decoder);
  format = opening.format.image();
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
  seeker = std::make_unique<video::Seeker>(std::move(decoder), std::move(opening));
  if (live) own_feed();
}

Feed& VideoReader::State::own_feed() {
  check_process("video reader");
  if (feed) return *feed;
  const Feed::Mode live_mode = traits.real_time ? Feed::Mode::newest : Feed::Mode::paced;
  return feed.emplace(std::make_unique<video::Picker>(std::move(seeker), range, traits.frames),
                      live ? live_mode : Feed::Mode::every);
}

video::Seeker& VideoReader::State::own_seeker() {
  check_process("video reader");
  if (!is_seekable()) {
    fail(Category::unsupported, name, ": only a file can be sought or counted, not ",
         live ? "a live source" : "a pipe; save it as a file first");
  }
  if (seeker) return *seeker;
  prefixing_errors(name + ": ", [&] {
    auto decoder = file_decoder(std::make_shared<video::FileInput>(*file), name, options, false);
    video::Picture opening = opening_of(*decoder);
    seeker = std::make_unique<video::Seeker>(std::move(decoder), std::move(opening));
  });
  return *seeker;
}

std::optional<Feed::Entry> VideoReader::State::take() {
  Feed& frames = own_feed();
  try {
    std::optional<Feed::Entry> entry = frames.take();
    if (!entry) {
      progress->exhausted = frames.picker().is_exhausted();
      return entry;
    }
    if (!std::exchange(has_given, true)) progress->first_time = entry->picture.time;
    progress->stride = entry->stride;
    progress->done = entry->progress;
    if (!live) progress->latest = entry->picture;
    return entry;
  } catch (const Error& error) {
    throw error.reworded(concat(name, ": ", error.what()));
  }
}

void VideoReader::State::store(const video::Picture& picture, const View& into) {
  // A file may be rewritten while it is open.
  if (picture.format.image() != (turn ? stored->format() : format))
    fail(Category::file, "it has changed since it was opened");
  video::to_image(picture, turn ? stored->view() : into, options.threads);
  if (turn) turn->run(*stored, into);
}

void VideoReader::State::store_frame(std::int64_t index, const View& into) {
  const std::optional<video::Picture> picture = index >= 0 ? seeker->picture(index) : std::nullopt;
  if (!picture) {
    const std::int64_t count = seeker->count();
    fail(Category::argument, "it has ", count, " frames, so there is no frame ",
         index >= 0 ? index : index - count);
  }
  store(*picture, into);
}

Image VideoReader::State::stack_of(const std::vector<std::int64_t>& indices) {
  if (indices.empty()) fail(Category::argument, "ask for one frame or more");
  const double decoders = feed ? 2 : 1;
  check_max_memory(saturated_bytes(decoders * static_cast<double>(video::decoder_memory(format)) +
                                   static_cast<double>(indices.size()) *
                                       static_cast<double>(format.frame_bytes())),
                   options.max_memory);
  Image stack(format, std::ssize(indices));
  std::vector<std::int64_t> order(indices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t place) { return indices[place]; });
  for (const std::int64_t place : order) store_frame(indices[place], stack.view().frame(place));
  return stack;
}

VideoReader video::ReaderAccess::open(std::span<const std::byte> bytes, const std::string& name,
                                      const VideoReadOptions& options) {
  return prefixing_errors(name + ": ", [&] {
    check_options(options, false);
    check_max_memory(std::ssize(bytes), options.max_memory);
    const auto file = std::make_shared<FileInput>(bytes);
    return VideoReader(std::make_unique<VideoReader::State>(
        name, file_decoder(file, name, options, false), file, false, options));
  });
}

void video::ReaderAccess::pick(VideoReader& clip, const FrameRange& range) {
  if (range.sample > 0) clip.state_->own_seeker();
  clip.state_->range = range;
}

VideoReader::VideoReader(std::span<const std::byte> bytes, const VideoReadOptions& options)
    : VideoReader(video::ReaderAccess::open(bytes, "the clip in memory", options)) {}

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
std::int64_t VideoReader::dropped() const {
  return state_->live ? state_->own_feed().dropped() : 0;
}
bool VideoReader::is_seekable() const { return state_->is_seekable(); }
bool VideoReader::wait(double seconds) { return state_->own_feed().wait(seconds); }
void VideoReader::pause() { state_->own_feed().pause(); }

std::int64_t VideoReader::count() {
  return state_->seeking([](video::Seeker& seeker) { return seeker.count(); });
}

double VideoReader::duration() {
  return state_->seeking([](video::Seeker& seeker) { return seeker.duration(); });
}

Image VideoReader::get(const std::vector<std::int64_t>& indices) {
  return state_->seeking([&](video::Seeker& seeker) {
    std::vector<std::int64_t> from_start = indices;
    for (std::int64_t& index : from_start) {
      if (index < 0) index += seeker.count();
    }
    return state_->stack_of(from_start);
  });
}

Image VideoReader::at(const std::vector<double>& times) {
  return state_->seeking([&](video::Seeker& seeker) {
    std::vector<std::int64_t> indices;
    for (const double time : times) {
      if (!(time >= 0)) fail(Category::argument, "a time is 0 s or later, not ", time);
      const std::optional<std::int64_t> index = seeker.index_at(time);
      if (!index) {
        fail(Category::argument, "it ends at ", seeker.duration(), " s, so it has no frame at ",
             time, " s");
      }
      indices.push_back(*index);
    }
    return state_->stack_of(indices);
  });
}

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
