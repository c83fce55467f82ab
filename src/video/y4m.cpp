#include "video/y4m.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/stream.hpp"
#include "video/bytes.hpp"
#include "video/decoder_memory.hpp"

namespace pixfuse::video {
namespace {

static_assert(std::endian::native == std::endian::little, "deep samples are stored as they lie");

constexpr std::string_view kFrame = "FRAME";
constexpr int kBt709Number = 1;  ///< As `ColourTags::matrix`.
constexpr int kCentred = 2;      ///< As `ColourTags::chroma_site`.

struct Sampling {
  std::string_view name;
  int channels, shift_x, shift_y;
};
constexpr std::array<Sampling, 5> kSamplings{
    {{"420", 3, 1, 1}, {"422", 3, 1, 0}, {"444", 3, 0, 0}, {"411", 3, 2, 0}, {"mono", 1, 0, 0}}};
/// What follows `420`, by `ColourTags::chroma_site`.
constexpr std::array<std::string_view, 4> kSites{"", "mpeg2", "jpeg", "paldv"};

/// -1 if it is none.
int whole_number(std::string_view text) {
  int number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? number : -1;
}

/// From `N:D`; 0 if it is not a positive ratio, which is how a file says that it does not know.
Ratio ratio_in(std::string_view text) {
  const std::size_t colon = text.find(':');
  const Ratio ratio{whole_number(text.substr(0, colon)), whole_number(text.substr(colon + 1))};
  return colon != text.npos && ratio.numerator > 0 && ratio.denominator > 0 ? ratio : Ratio{};
}

/// Takes a name such as `420jpeg`, `422p10` or `mono16` into `format`, and gives its chroma site.
std::optional<int> take_sampling(std::string_view name, PictureFormat& format) {
  for (const Sampling& sampling : kSamplings) {
    if (!name.starts_with(sampling.name)) continue;
    format.channels = sampling.channels;
    format.shift_x = sampling.shift_x;
    format.shift_y = sampling.shift_y;
    name.remove_prefix(sampling.name.size());
    if (const auto* site = std::ranges::find(kSites, name); site != kSites.end()) {
      return static_cast<int>(site - kSites.begin());
    }
    format.bits = whole_number(name.substr(name.starts_with('p') ? 1 : 0));
    if (format.bits >= 8 && format.bits <= 16) return 0;
    break;
  }
  return std::nullopt;
}

/// With its line break, if it has one.
std::string y4m_line(Input& input) {
  constexpr std::size_t kLongest = 4096;
  std::string text;
  std::byte byte{};
  while (!text.ends_with('\n') && text.size() < kLongest && input.read({&byte, 1}) == 1) {
    text += static_cast<char>(byte);
  }
  return text;
}

/// Where each frame of a file starts. A frame's marker may have fields, so each is looked at.
class Y4mList final : public FrameList {
 public:
  Y4mList(std::shared_ptr<Input> file, std::int64_t start, std::int64_t frame_bytes, double tick)
      : file_(std::move(file)), starts_{start}, frame_bytes_(frame_bytes), tick_(tick) {}

  [[nodiscard]] std::int64_t size() const override { return std::ssize(starts_) - 1; }
  [[nodiscard]] Timing timing(std::int64_t frame) const override {
    return {static_cast<double>(frame) * tick_, tick_};
  }
  [[nodiscard]] bool is_complete() const override { return starts_.back() == file_->size(); }
  [[nodiscard]] std::int64_t start(std::int64_t frame) const { return starts_[frame]; }

  bool extend() override {
    file_->seek(starts_.back());
    const std::string marker = y4m_line(*file_);
    const std::int64_t end = starts_.back() + std::ssize(marker) + frame_bytes_;
    if (!marker.starts_with(kFrame) || end > file_->size()) return false;
    starts_.push_back(end);
    return true;
  }

 private:
  std::shared_ptr<Input> file_;
  std::vector<std::int64_t> starts_;  ///< The last is where the listed frames end.
  std::int64_t frame_bytes_;
  double tick_;
};

class Y4mDecoder final : public Decoder {
 public:
  using Reopen = decltype(DecodeRequest::reopen);

  Y4mDecoder(std::shared_ptr<Input> input, const VideoReadOptions& options, Reopen reopen = {})
      : input_(std::move(input)), options_(options), reopen_(std::move(reopen)) {
    const std::string header = y4m_line(*input_);
    take_header(header);
    if (format_.width <= 0 || format_.height <= 0 || !header.ends_with('\n')) {
      fail(Category::file, "its Y4M header is damaged: it must give a width and a height");
    }
    check_format(format_.image(), options.max_pixels);
    traits_.real_time = !input_->size();
    if (const auto size = input_->size()) {
      std::int64_t bytes = 0;
      for (int p = 0; p < format_.planes(); ++p) bytes += format_.rows(p) * format_.row_bytes(p);
      if (reopen_)
        list_ = std::make_shared<Y4mList>(reopen_(), header.size(), bytes, traits_.tick.value());
      bytes += std::ssize(kFrame) + 1;
      traits_.frames = (*size - std::ssize(header)) / bytes;
      if (traits_.frames == 0) io::fail_truncated();
      has_bare_frames_ = (*size - std::ssize(header)) % bytes == 0;
    }
    check_decoder_memory(format_.image(), options.max_memory);
  }

  [[nodiscard]] Traits traits() const override { return traits_; }
  void cancel() override { input_->cancel(); }

  /// These give the header's fields `C` and `I`, and each `X` that is not written anew.
  [[nodiscard]] const std::string& sampling() const { return sampling_; }
  [[nodiscard]] const std::string& interlacing() const { return interlacing_; }
  [[nodiscard]] const std::vector<std::string>& comments() const { return comments_; }
  [[nodiscard]] const PictureFormat& format() const { return format_; }
  /// False if its frames have fields of their own, or something follows them.
  [[nodiscard]] bool has_bare_frames() const { return has_bare_frames_; }

  FrameList* list() override { return list_.get(); }

  void skip_to(std::int64_t frame) override {
    input_->seek(list_->start(frame));
    skipped_ += frame - std::exchange(count_, frame);
  }

  [[nodiscard]] std::unique_ptr<Decoder> restarted() const override {
    auto decoder = std::make_unique<Y4mDecoder>(reopen_(), options_, reopen_);
    decoder->list_ = list_;
    return decoder;
  }

  std::optional<Picture> next() override {
    const std::string marker = y4m_line(*input_);
    if (marker.empty()) return std::nullopt;
    if (!marker.starts_with(kFrame)) fail(Category::file, "it is damaged: FRAME is missing");
    Picture picture = pool_.take(format_);
    for (int plane = 0; plane < format_.planes(); ++plane) {
      picture.pitches[plane] = format_.row_bytes(plane);  // packed, so that one read fills it
      const std::span bytes(picture.planes[plane], format_.rows(plane) * format_.row_bytes(plane));
      if (read_fully(*input_, bytes) < std::ssize(bytes)) io::fail_truncated();
    }
    picture.duration = traits_.tick.value();
    picture.time = static_cast<double>(count_++) * picture.duration;
    picture.skipped = std::exchange(skipped_, 0);
    return picture;
  }

 private:
  void take_header(std::string_view header) {
    ColourTags colours;
    std::optional<bool> full_range;
    for (std::size_t end = 0; (end = header.find_first_of(" \n")) != header.npos;
         header.remove_prefix(end + 1)) {
      if (end == 0) continue;
      const char key = header[0];
      const std::string_view value = header.substr(1, end - 1);
      if (key == 'W') format_.width = whole_number(value);
      if (key == 'H') format_.height = whole_number(value);
      if (key == 'F' && ratio_in(value).numerator > 0) traits_.rate = ratio_in(value);
      if (key == 'A') traits_.pixel_aspect = ratio_in(value);
      if (key == 'I') interlacing_ = value;
      if (key == 'X' && value.starts_with("COLORRANGE=")) {
        full_range = value.ends_with("=FULL");
      } else if (key == 'X' && !value.starts_with("YSCSS=")) {
        comments_.emplace_back(value);
      }
      if (key == 'C') {
        sampling_ = value;
        const std::optional<int> site = take_sampling(value, format_);
        if (!site) {
          fail(Category::unsupported, "its Y4M sampling is not 420, 422, 444, 411 or mono, of 8 ",
               "to 16 bits; convert it to one of these");
        }
        colours.chroma_site = *site;
      }
    }
    traits_.tick = {traits_.rate.denominator, traits_.rate.numerator};
    colours.full_range = format_.full_range = full_range.value_or(format_.channels == 1);
    if (implies_bt709(format_.width, format_.height)) {
      format_.matrix = kBt709;
      colours.matrix = kBt709Number;
    }
    if (format_.channels == 3) traits_.colours = colours;
    if (interlacing_ == "t") traits_.fields = Fields::top_first;
    if (interlacing_ == "b") traits_.fields = Fields::bottom_first;
    format_.interlaced = traits_.fields != Fields::progressive;
  }

  std::shared_ptr<Input> input_;
  VideoReadOptions options_;
  Reopen reopen_;
  std::shared_ptr<Y4mList> list_;
  PictureFormat format_;
  Traits traits_;
  std::string sampling_ = "420";
  std::string interlacing_ = "p";
  std::vector<std::string> comments_;
  bool has_bare_frames_ = true;
  PicturePool pool_;
  std::int64_t count_ = 0;
  std::int64_t skipped_ = 0;
};

/// The sampling that one of FFmpeg's names for a pixel format stands for, as in `yuv422p10le`.
std::string sampling_of(std::string name) {
  if (name.ends_with("le")) name.resize(name.size() - 2);
  if (name.starts_with("gray")) return "mono" + name.substr(4);
  if (name.ends_with('p')) name.pop_back();
  return name.starts_with("yuv") ? name.substr(3) : "";
}

class Y4mEncoder final : public Encoder {
 public:
  explicit Y4mEncoder(const EncodeRequest& request)
      : sink_(request.file),
        format_{request.image.width, request.image.height},
        frame_time_(1 / request.traits.rate.value()) {
    const Traits& traits = request.traits;
    const bool deep = request.image.type == Type::u16;
    std::string sampling = deep ? "420p10" : "420";
    if (request.image.channels == 1) sampling = deep ? "mono16" : "mono";
    if (request.keep_all) follow_source(request, sampling);
    for (const auto& [name, value] : request.settings) {
      if (name != "pix_fmt") fail(Category::argument, "Y4M has no setting but pix_fmt: ", name);
      sampling = sampling_of(value);
    }
    if (!take_sampling(sampling, format_)) {
      fail(Category::argument, "Y4M takes a pix_fmt such as yuv420p, yuv444p10 or gray16");
    }
    const ColourTags colours = traits.colours.value_or(ColourTags{});
    const bool named_site = colours.chroma_site > 0 && colours.chroma_site < std::ssize(kSites);
    if (sampling == "420") sampling += kSites[named_site ? colours.chroma_site : kCentred];
    format_.full_range = format_.channels == 1 || colours.full_range;
    if (implies_bt709(format_.width, format_.height)) format_.matrix = kBt709;
    if (traits.fields == Fields::top_first) interlacing_ = " It";
    if (traits.fields == Fields::bottom_first) interlacing_ = " Ib";
    format_.interlaced = interlacing_ == " It" || interlacing_ == " Ib";
    if (traits.fields == Fields::mixed) losses_.emplace_back(kMixedFields);

    if (request.sound && request.purpose == Purpose::replacement) losses_.emplace_back("its sound");
    if (request.file == nullptr) return;
    sink_.write(
        concat(kY4mSignature, 'W', format_.width, " H", format_.height, " F", traits.rate.numerator,
               ':', traits.rate.denominator, interlacing_, " A", traits.pixel_aspect.numerator, ':',
               traits.pixel_aspect.numerator == 0 ? 0 : traits.pixel_aspect.denominator, " C",
               sampling, comments_, " XCOLORRANGE=", format_.full_range ? "FULL\n" : "LIMITED\n"));
    if (request.sound) notes_.emplace_back("Y4M holds no sound, so that is left out");
    if (traits.orientation != Orientation{}) {
      notes_.emplace_back("Y4M cannot say that its frames are to be turned");
    }
  }

  [[nodiscard]] PictureFormat format() const override { return format_; }

  void write(const Picture& picture) override {
    if (!due_) due_ = picture.time;
    if (!uneven_ && std::abs(picture.time - *due_) > frame_time_ / 2) {
      uneven_ = true;
      notes_.emplace_back("Y4M has a constant rate: every frame is kept, but not its time");
    }
    *due_ += frame_time_;

    sink_.write(concat(kFrame, '\n'));
    for (int plane = 0; plane < format_.planes(); ++plane) {
      for (std::int64_t y = 0; y < format_.rows(plane); ++y) {
        sink_.write(picture.row(plane, y), format_.row_bytes(plane));
      }
    }
    // Whoever reads a pipe is waiting for this frame's end.
    if (std::fflush(sink_.file()) != 0) io::fail_with_errno();
  }

  void finish(bool /*whole*/) override {}
  std::vector<std::string> take_notes() override { return std::exchange(notes_, {}); }
  [[nodiscard]] std::vector<std::string> losses() const override { return losses_; }
  [[nodiscard]] bool has_location() const override { return has_location_; }
  [[nodiscard]] bool replaces_losslessly() const override {
    return original_ && format_.channels >= original_->channels &&
           format_.bits >= original_->bits && format_.shift_x <= original_->shift_x &&
           format_.shift_y <= original_->shift_y;
  }

 private:
  void follow_source(const EncodeRequest& request, std::string& sampling) {
    const bool replaces = request.purpose == Purpose::replacement;
    if (bytes_at(*request.source(), 0, std::ssize(kY4mSignature)) != kY4mSignature) {
      losses_.emplace_back(replaces ? "its container" : "the tags that .y4m has no place for");
      return;
    }
    const Y4mDecoder source(request.source(),
                            {.max_pixels = std::numeric_limits<std::int64_t>::max()});
    const PictureFormat& own = source.format();
    if (replaces) original_ = own;
    if (replaces && request.image.channels <= own.channels &&
        (request.image.type == Type::u8 || own.bits > 8)) {
      sampling = source.sampling();
    }
    if (!source.has_bare_frames()) losses_.emplace_back("the data between or after its frames");
    if (source.interlacing() == "?") interlacing_ = " I?";
    if (source.interlacing() == "m") losses_.emplace_back("its interlacing, which varies");
    for (const std::string& comment : source.comments()) {
      const bool is_location =
          request.inspector->names_location(comment) || request.inspector->states_location(comment);
      if (is_location && request.strip_gps) continue;
      has_location_ |= is_location;
      comments_ += " X" + comment;
    }
  }

  io::Sink sink_;
  PictureFormat format_;
  std::optional<PictureFormat> original_;  ///< Of the clip that is replaced.
  double frame_time_;
  std::optional<double> due_;  ///< The time that the next frame will have.
  bool uneven_ = false;
  std::string interlacing_ = " Ip";  ///< These two are fields of the header.
  std::string comments_;
  std::vector<std::string> notes_;
  std::vector<std::string> losses_;
  bool has_location_ = false;
};

}  // namespace

std::unique_ptr<Decoder> y4m_decoder(std::shared_ptr<Input> input, const VideoReadOptions& options,
                                     std::function<std::shared_ptr<Input>()> reopen) {
  return std::make_unique<Y4mDecoder>(std::move(input), options, std::move(reopen));
}

std::unique_ptr<Encoder> y4m_encoder(const EncodeRequest& request) {
  return std::make_unique<Y4mEncoder>(request);
}

}  // namespace pixfuse::video
