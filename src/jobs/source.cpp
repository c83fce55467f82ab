#include "pixfuse/internal/source.hpp"

#include <algorithm>
#include <array>

#include "core/memory_limit.hpp"
#include "io/stream.hpp"
#include "jobs/errors.hpp"
#include "jobs/page_picks.hpp"
#include "pixfuse/internal/axes.hpp"
#include "video/decoder_memory.hpp"
#include "video/frame_picks.hpp"
#include "video/reader.hpp"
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
        poll_(options.poll),
        reader_(path, {.orient = options.read.orient,
                       .max_pixels = options.read.max_pixels,
                       .threads = options.threads,
                       .max_memory = options.read.max_memory}),
        metadata_(video::still_metadata(reader_)) {
    video::ReaderAccess::pick(reader_, options.range);
  }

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
    Frame result{path_, frame->index, frame->time, frame->duration,
                 video::ReaderAccess::state(reader_).progress->done};
    if (frame->fitted && !std::exchange(has_fitted_, true)) {
      result.note =
          concat("its size changes at frame ", frame->index, "; such frames are fitted into ",
                 into.format().width, 'x', into.format().height, ", and padded with black");
    }
    return result;
  }

 private:
  std::string path_;
  std::function<void()> poll_;
  VideoReader reader_;
  Metadata metadata_;
  bool has_fitted_ = false;
};

class FilmSource final : public Source {
 public:
  FilmSource(std::vector<Input> images, SourceOptions options)
      : images_(std::move(images)),
        options_(std::move(options)),
        picks_(options_.range, options_.range.sample > 0 ? count_pages() : options_.range.end) {
    refuse_times(options_.range, images_.front().path);
  }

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
    frame.duration *= picks_.stride();  // an animation keeps its pace
    if (fps > 0 || frame.duration <= 0) frame.duration = 1 / (fps > 0 ? fps : kFilmFps);
    frame.index = picks_[picked_++];
    frame.time = std::exchange(time_, time_ + frame.duration);
    frame.progress =
        (static_cast<double>(opened_ - 1) + frame.progress) / static_cast<double>(images_.size());
    return frame;
  }

 private:
  [[nodiscard]] std::int64_t count_pages() const {
    std::int64_t count = 0;
    for (const Input& image : images_) {
      options_.poll();
      const InputFile file(image, options_.read.max_memory);
      if (file.is_held())
        refuse(label_of(image.path), ": --sample needs a file, not a pipe; save it as one first");
      count += file.open(options_.read).pages();
    }
    return count;
  }

  /// Goes on to the next page that is picked. False at the end.
  bool advance() {
    if (picked_ == picks_.size()) return false;
    const std::int64_t index = picks_[picked_];
    while (!image_ || index - first_page_ >= image_->pages()->pages()) {
      options_.poll();
      if (opened_ == images_.size()) return false;
      if (image_) first_page_ += image_->pages()->pages();
      image_.emplace(InputFile(images_[opened_++], options_.read.max_memory), options_.read);
      const Reader& reader = *image_->pages();
      if (reader.picked_series().size() > 1)
        refuse(label_of(file()), ": a clip holds one series, and it has ", series_on_offer(reader));
    }
    Reader& reader = *image_->pages();
    if (reader.position() != index - first_page_) reader.seek(index - first_page_);
    return true;
  }

  std::vector<Input> images_;
  SourceOptions options_;
  video::FramePicks picks_;
  std::size_t opened_ = 0;
  std::optional<PageSource> image_;
  std::int64_t first_page_ = 0;  ///< Of that image, among the pages of all.
  std::int64_t picked_ = 0;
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
