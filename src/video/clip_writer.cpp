#include "video/clip_writer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/png/colour_chunks.hpp"
#include "video/bytes.hpp"
#include "video/colour.hpp"
#include "video/frame_picks.hpp"
#include "video/geometry.hpp"
#include "video/inspector.hpp"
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
         "; end the pipeline with `convert u8` or `convert u16` (after `levels LOW,HIGH`, ",
         "unless 0 is black and 1 is white)");
  }
  const int colours = is_gray(format) ? 1 : 3;
  return {format.width, format.height,     format.alpha ? 4 : colours,
          format.type,  ChannelOrder::rgb, format.alpha};
}

/// The tags that stand for the profile of a PNG in PQ or HLG, whose highlights sRGB would clip.
std::optional<ColourTags> hdr_tags_of(const Profile& profile) {
  constexpr int kHdMatrix = 1;
  constexpr int kBt2020 = 9;  // both for primaries and for a matrix
  if (profile.empty()) return std::nullopt;
  const io::ColourChunks chunks = io::chunks_behind(profile.bytes());
  if (!io::states_hdr(chunks)) return std::nullopt;
  const std::string& codes = chunks.at("cICP");
  if (codes[3] == 0) return std::nullopt;  // its RGB has a narrow range
  return ColourTags{codes[0], codes[1], codes[0] == kBt2020 ? kBt2020 : kHdMatrix};
}

std::unique_ptr<Encoder> encoder_for(const EncodeRequest& request) {
  return request.extension == "y4m" ? y4m_encoder(request)
                                    : load_module("video other than Y4M").encoder(request);
}

}  // namespace

std::string container_of(const std::filesystem::path& path, std::string extension) {
  if (extension.empty()) {
    extension = path.native() == kStandardStream ? "y4m" : path.extension().string();
  }
  if (extension.starts_with('.')) extension.erase(0, 1);
  extension = lower_case(extension);
  const std::vector<std::string> known = video_extensions();
  if (std::ranges::count(known, extension) == 0) {
    std::string list;
    for (const std::string& name : known) list += concat(list.empty() ? "." : ", .", name);
    fail(Category::argument, "the name of a clip ends in one of ", list);
  }
  return extension;
}

ClipWriter::ClipWriter(const Format& format, const VideoWriteOptions& options, Purpose purpose,
                       const std::function<std::FILE*()>& open)
    : threads_(options.threads) {
  EncodeRequest request = request_for(format, options, purpose, notes_);
  if (request.own_times) progress_ = options.source->state_->progress;
  frame_time_ = 1 / request.traits.rate.value();
  has_source_colours_ = options.source != nullptr && !options.source->format().profile.empty();
  if (const auto tags = hdr_tags_of(format.profile);
      tags && !has_source_colours_ && !is_among(options.extension, "y4m,avi")) {
    request.traits.colours = tags;
    hdr_profile_ = format.profile;
  }

  request.file = open();
  std::unique_ptr<Encoder> encoder = encoder_for(request);
  has_location_ = encoder->has_location();
  // Whoever replaces a clip has asked for its `losses`, and tells them.
  if (purpose == Purpose::replacement) {
    keeper_ = keeper_for(*encoder, options);
  } else {
    for (const std::string& loss : encoder->losses()) notes_.push_back("not kept: " + loss);
  }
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

EncodeRequest ClipWriter::request_for(const Format& format, const VideoWriteOptions& options,
                                      Purpose purpose, std::vector<std::string>& notes) {
  EncodeRequest request{.purpose = purpose,
                        .extension = options.extension,
                        .image = offered_format(format),
                        .settings = options.settings,
                        .threads = options.threads};
  if (options.source != nullptr) follow(*options.source->state_, options, request, notes);
  if (options.fps != 0) {
    const Traits paced = at_rate(options.fps);
    request.traits.rate = paced.rate;
    request.traits.tick = paced.tick;
  } else if (options.source == nullptr) {
    request.traits.tick = {1, 90000};  // the caller's times may be any
  }
  return request;
}

void ClipWriter::follow(const VideoReader::State& source, const VideoWriteOptions& options,
                        EncodeRequest& request, std::vector<std::string>& notes) {
  request.traits = moved(source.traits, source.format, request.image, options.transform);
  request.live = source.live;
  request.traits.rate = slowed(request.traits.rate, source.progress->stride);
  const FrameRange& range = source.range;
  const bool is_cut = range.first > 0 || range.first_time > 0 || range.sample > 0;
  request.cut_start = is_cut || source.traits.real_time;
  const bool keep_all = options.keep_all || request.purpose == Purpose::replacement;
  const bool sound = source.traits.has_sound && options.sound;
  if (source.file && source.file->size()) {
    request.source = [file = source.file] { return std::make_shared<FileInput>(*file); };
    request.source_hint = std::filesystem::path(source.name).extension();
    request.own_times = options.fps == 0;
    constexpr std::int64_t kEndless = std::numeric_limits<std::int64_t>::max();
    request.whole = request.own_times && !is_cut && !range.end_time &&
                    range.end >= source.traits.frames.value_or(kEndless);
    request.sound = sound && request.own_times;
    request.keep_all = keep_all;
    request.strip_gps = options.strip_gps;
    request.inspector = &metadata_inspector();
  } else if (keep_all) {
    notes.emplace_back("the metadata is left out: it is kept only from a file");
  }
  if (source.traits.has_subtitles && !request.keep_all) {
    notes.emplace_back("the subtitles are left out");
  }
  if (sound && !request.sound && request.purpose != Purpose::replacement) {
    notes.emplace_back(options.fps != 0 ? "the sound is left out, since the rate was changed"
                                        : "the sound is left out: it is kept only from a file");
  }
}

SampleKeeper ClipWriter::keeper_for(const Encoder& encoder, const VideoWriteOptions& options) {
  return SampleKeeper({options.source->state_->progress, options.transform, encoder.format(),
                       encoder.replaces_losslessly(), options.threads});
}

void ClipWriter::check_open() const {
  if (finished_) fail(Category::argument, "the clip has been finished");
}

ConstView ClipWriter::adapted(const ConstView& frame) {
  const Profile& profile = frame.format().profile;
  const ConstView plain = (*adapter_)(frame);
  if (has_source_colours_) return plain;
  if (!hdr_profile_.empty()) {
    if (profile == hdr_profile_) return plain;
    fail(Category::unsupported, "the clip is HDR, as its first frame is, but this frame has other ",
         "colours; make a clip of each kind");
  }
  const std::optional<ConstView> converted = to_srgb_(plain, profile);
  if (converted && !std::exchange(has_converted_, true))
    notes_.emplace_back("the colours were converted to sRGB, since a clip holds no profile");
  return converted.value_or(plain);
}

void ClipWriter::write(const ConstView& frame) {
  write(frame, empty_ && progress_ ? progress_->first_time.load() : next_time_, 0);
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
  const std::optional<Picture> kept = keeper_ ? keeper_->picture_for(frame) : std::nullopt;
  Picture picture = kept ? *kept : pool_.take(picture_format_);
  if (!kept) to_picture(adapted(frame), picture, threads_);
  picture.time = time;
  picture.duration = duration > 0 ? duration : frame_time_;
  empty_ = false;
  next_time_ = time + picture.duration;
  drain_->put(std::move(picture));
}

std::vector<std::string> ClipWriter::losses(const Format& format,
                                            const VideoWriteOptions& options) {
  if (std::ranges::count(video_extensions(), options.extension) == 0) return {"its container"};
  // The writer itself is asked, so that the answer cannot differ from what it does.
  std::vector<std::string> notes;
  const EncodeRequest request = request_for(format, options, Purpose::replacement, notes);
  std::vector<std::string> losses = encoder_for(request)->losses();
  if (request.traits.has_sound && options.sound && !request.sound) losses.emplace_back("its sound");
  if (is_sparse(options.source->state_->range))
    losses.emplace_back("the frames between those that are picked");
  return losses;
}

std::optional<SampleKeeper> ClipWriter::rehearsal(const Format& format,
                                                  const VideoWriteOptions& options) {
  if (std::ranges::count(video_extensions(), options.extension) == 0) return std::nullopt;
  std::vector<std::string> notes;
  const auto encoder = encoder_for(request_for(format, options, Purpose::replacement, notes));
  if (!encoder->replaces_losslessly()) return std::nullopt;
  return keeper_for(*encoder, options);
}

void ClipWriter::finish() {
  check_open();
  if (empty_) fail(Category::file, "there is no frame to write");
  finished_ = true;
  drain_->finish(progress_ && progress_->exhausted);
}

std::vector<std::string> ClipWriter::notes() const {
  std::vector<std::string> notes = drain_->notes();
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  return notes;
}

}  // namespace pixfuse::video
