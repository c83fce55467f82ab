#include "pixfuse/internal/source.hpp"

#include <algorithm>
#include <array>

#include "core/memory_limit.hpp"
#include "io/stream.hpp"
#include "jobs/errors.hpp"
#include "pixfuse/internal/axes.hpp"
#include "video/decoder_memory.hpp"
#include "video/still_metadata.hpp"

namespace pixfuse::jobs {
namespace {

constexpr double kPollSeconds = 0.05;
constexpr double kFilmFps = 25;

double fraction(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? std::min(static_cast<double>(part) / static_cast<double>(whole), 1.0) : 0;
}

class PageSource final : public Source {
 public:
  PageSource(InputFile file, const ReadOptions& options)
      : file_(std::move(file)), reader_(file_.open(options)), axes_(axes_of(reader_, options)) {}

  [[nodiscard]] const std::string& file() const override { return file_.path(); }
  [[nodiscard]] Reader* pages() override { return &reader_; }
  [[nodiscard]] const Reader* reader() const override { return &reader_; }

  std::optional<PageInfo> peek() override {
    std::optional<PageInfo> info;
    if (!reader_.at_end()) file_.naming([&] { info = reader_.peek(); });
    return info;
  }

  std::optional<Frame> read(const View& into) override {
    if (reader_.at_end()) return std::nullopt;
    Frame frame{file(), reader_.position()};
    frame.place = place_along(axes_, reader_.place_of(frame.index));
    file_.naming([&] { frame.duration = reader_.read(into).duration; });
    frame.meaning = reader_.last_meaning();
    frame.progress = fraction(reader_.position(), reader_.pages());
    return frame;
  }

 private:
  InputFile file_;
  Reader reader_;
  FramePlace axes_;
};

class ClipSource final : public Source {
 public:
  ClipSource(const std::string& path, const SourceOptions& options)
      : path_(path),
        range_(options.range),
        poll_(options.poll),
        reader_(path, {.first = range_.first,
                       .end = range_.end,
                       .orient = options.read.orient,
                       .max_pixels = options.read.max_pixels,
                       .threads = options.threads,
                       .max_memory = options.read.max_memory}),
        metadata_(video::still_metadata(reader_)) {}

  [[nodiscard]] const std::string& file() const override { return path_; }
  [[nodiscard]] const VideoReader* clip() const override { return &reader_; }

  std::optional<PageInfo> peek() override {
    const Format format = reader_.format();
    return PageInfo{
        format, {format.width, format.height}, video::decoder_memory(format), metadata_};
  }

  std::optional<Frame> read(const View& into) override {
    // A pipe may be silent, and the range may start far on.
    while (!reader_.wait(kPollSeconds)) poll_();
    const std::optional<VideoFrame> frame = reader_.read(into);
    if (!frame) return std::nullopt;
    const std::int64_t end = std::min(range_.end, reader_.frames().value_or(0));
    Frame result{path_, frame->index, frame->time, frame->duration,
                 fraction(frame->index + 1 - range_.first, end - range_.first)};
    if (frame->fitted && !std::exchange(has_fitted_, true)) {
      result.note =
          concat("its size changes at frame ", frame->index, "; such frames are fitted into ",
                 into.format().width, 'x', into.format().height, ", and padded with black");
    }
    return result;
  }

 private:
  std::string path_;
  FrameRange range_;
  std::function<void()> poll_;
  VideoReader reader_;
  Metadata metadata_;
  bool has_fitted_ = false;
};

class FilmSource final : public Source {
 public:
  FilmSource(std::vector<Input> images, SourceOptions options)
      : images_(std::move(images)), options_(std::move(options)) {}

  [[nodiscard]] const std::string& file() const override {
    return images_[std::max<std::size_t>(opened_, 1) - 1].path;
  }

  [[nodiscard]] const Reader* reader() const override {
    return image_ ? image_->reader() : nullptr;
  }

  std::optional<PageInfo> peek() override { return advance() ? image_->peek() : std::nullopt; }

  std::optional<Frame> read(const View& into) override {
    if (!advance()) return std::nullopt;
    Frame frame = image_->read(into).value();
    const double fps = options_.fps;
    if (fps > 0 || frame.duration <= 0) frame.duration = 1 / (fps > 0 ? fps : kFilmFps);
    frame.index = index_++;
    frame.time = std::exchange(time_, time_ + frame.duration);
    frame.progress =
        (static_cast<double>(opened_ - 1) + frame.progress) / static_cast<double>(images_.size());
    return frame;
  }

 private:
  /// Goes on to an image that has a page within the range. False at the end.
  bool advance() {
    while (index_ < options_.range.end && (!image_ || image_->pages()->at_end())) {
      options_.poll();
      if (opened_ == images_.size()) return false;
      image_.emplace(InputFile(images_[opened_++], options_.read.max_memory), options_.read);
      Reader& reader = *image_->pages();
      if (reader.picked_series().size() > 1)
        refuse(label_of(file()), ": a clip holds one series, and it has ", series_on_offer(reader));
      reader.seek(std::clamp<std::int64_t>(options_.range.first - index_, 0, reader.pages()));
      index_ += reader.position();
    }
    return index_ < options_.range.end;
  }

  std::vector<Input> images_;
  SourceOptions options_;
  std::size_t opened_ = 0;
  std::optional<PageSource> image_;
  std::int64_t index_ = 0;
  double time_ = 0;
};

}  // namespace

InputFile::InputFile(const Input& input, std::int64_t max_memory)
    : path_(input.path), is_clip_(input.is_clip), max_memory_(max_memory) {
  std::error_code ignored;
  if (!is_clip_ && (path_ == kStandardStream || std::filesystem::is_fifo(path_, ignored))) hold();
}

std::span<const std::byte> InputFile::hold() {
  if (held_) return std::as_bytes(std::span(*held_));
  about(label_of(path_), [&] {
    const io::File own(path_ == kStandardStream ? nullptr : std::fopen(path_.c_str(), "rbe"));
    std::FILE* stream = path_ == kStandardStream ? stdin : own.get();
    if (stream == nullptr) io::fail_with_errno();
    std::string bytes;
    std::error_code not_a_file;
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path_, not_a_file));
    if (own && !not_a_file) bytes.reserve(std::min(size, max_memory_));
    std::array<char, 1 << 16> block;
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream)) {
      check_max_memory(std::ssize(bytes) + static_cast<std::int64_t>(count), max_memory_);
      bytes.append(block.data(), count);
    }
    if (std::ferror(stream) != 0) io::fail_with_errno();
    held_ = std::make_shared<const std::string>(std::move(bytes));
  });
  return hold();
}

Reader InputFile::open(const ReadOptions& options) const {
  if (!held_) return Reader(std::filesystem::path(path_), options);
  return about(label_of(path_), [&] { return Reader(std::as_bytes(std::span(*held_)), options); });
}

void InputFile::naming(const std::function<void()>& work) const {
  held_ ? about(label_of(path_), work) : work();
}

std::optional<Frame> Source::read_into(Image& image) {
  std::optional<Frame> frame = read(image);
  if (frame) image.set_meaning(frame->meaning);
  return frame;
}

std::unique_ptr<Source> Source::open(const InputFile& file, const SourceOptions& options) {
  if (!file.is_clip()) return std::make_unique<PageSource>(file, options.read);
  check_picks_of_clip(file.path(), options.read);
  return std::make_unique<ClipSource>(file.path(), options);
}

std::unique_ptr<Source> Source::film(std::vector<Input> images, const SourceOptions& options) {
  return std::make_unique<FilmSource>(std::move(images), options);
}

}  // namespace pixfuse::jobs
