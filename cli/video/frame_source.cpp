#include "video/frame_source.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "text_file.hpp"

namespace pixfuse::cli {
namespace {

constexpr double kPatienceSeconds = 0.05;
constexpr double kDefaultFps = 25;

class ClipFrames final : public FrameSource {
 public:
  ClipFrames(const RunContext& context, const Task& task)
      : reporter_(context.reporter),
        file_(task.input),
        range_(context.request.frames.value_or(FrameRange{})),
        reader_(file_, {.first = range_.first,
                        .end = range_.end,
                        .orient = context.request.orient,
                        .max_pixels = context.request.options.max_pixels,
                        .threads = context.request.options.threads}) {}

  std::optional<VideoFrame> next() override {
    // A pipe may be silent, and the range may start far on.
    while (!reader_.wait(kPatienceSeconds)) reporter_.throw_if_stopped();
    ++given_;
    return reader_.read();
  }

  [[nodiscard]] const std::string& file() const override { return file_; }
  [[nodiscard]] const VideoReader* clip() const override { return &reader_; }

  [[nodiscard]] double progress() const override {
    const std::int64_t total = std::min(range_.end, reader_.frames().value_or(0)) - range_.first;
    return total > 0 ? std::min(static_cast<double>(given_) / static_cast<double>(total), 1.0) : 0;
  }

 private:
  const Reporter& reporter_;
  std::string file_;
  FrameRange range_;
  VideoReader reader_;
  std::int64_t given_ = 0;
};

class ImageFrames final : public FrameSource {
 public:
  ImageFrames(const RunContext& context, const Task& task)
      : context_(context),
        range_(context.request.frames.value_or(FrameRange{})),
        files_(task.joins ? context.tasks.joined() : std::vector<Input>{{task.input}}) {}

  std::optional<VideoFrame> next() override {
    while (!reader_ || reader_->at_end()) {
      context_.reporter.throw_if_stopped();
      if (opened_ == files_.size() || index_ >= range_.end) return std::nullopt;
      open_next();
    }
    if (index_ >= range_.end) return std::nullopt;
    const Format format = reader_->peek().format;
    if (!image_ || image_->format() != format) image_.emplace(format);
    const double own = reader_->read(*image_).duration;  // of an animation's frame
    const double fps = context_.request.fps;
    const double duration = fps == 0 && own > 0 ? own : 1 / (fps > 0 ? fps : kDefaultFps);
    return VideoFrame{*image_, index_++, std::exchange(time_, time_ + duration), duration};
  }

  [[nodiscard]] const std::string& file() const override { return files_[opened_ - 1].path; }
  [[nodiscard]] const VideoReader* clip() const override { return nullptr; }

  [[nodiscard]] double progress() const override {
    const double part =
        static_cast<double>(reader_->position()) / static_cast<double>(reader_->pages());
    return (static_cast<double>(opened_ - 1) + part) / static_cast<double>(files_.size());
  }

 private:
  void open_next() {
    const Task named{files_[opened_++].path};
    const ReadOptions options = context_.read_options(Decoding::exact);
    if (named.input == kStandardStream) {
      for_input(named, [&] {
        piped_bytes_ = read_all(stdin);
        reader_.emplace(std::as_bytes(std::span(piped_bytes_)), options);
      });
    } else {
      reader_.emplace(std::filesystem::path(named.input), options);
    }
    const std::int64_t unwanted =
        std::clamp<std::int64_t>(range_.first - index_, 0, reader_->pages());
    index_ += unwanted;
    if (unwanted == reader_->pages()) return reader_.reset();
    if (unwanted > 0) reader_->seek(unwanted);
  }

  const RunContext& context_;
  FrameRange range_;
  std::vector<Input> files_;
  std::size_t opened_ = 0;
  std::string piped_bytes_;
  std::optional<Reader> reader_;
  std::optional<Image> image_;
  std::int64_t index_ = 0;
  double time_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> FrameSource::open(const RunContext& context, const Task& task) {
  if (task.reads_clip) return std::make_unique<ClipFrames>(context, task);
  return std::make_unique<ImageFrames>(context, task);
}

}  // namespace pixfuse::cli
