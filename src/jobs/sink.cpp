#include "jobs/sink.hpp"

#include <algorithm>
#include <future>

#include "io/file_writer.hpp"
#include "jobs/in_place.hpp"
#include "jobs/page_picks.hpp"
#include "jobs/saving.hpp"
#include "pixfuse/internal/axes.hpp"
#include "video/clip_writer.hpp"

namespace pixfuse::jobs {
namespace {

/// What the sinks of one file share.
class FileSink : public Sink {
 public:
  FileSink(const JobContext& context, const Destination& destination, std::size_t index,
           Output output, std::string extension)
      : context_(context),
        destination_(destination),
        index_(index),
        file_(std::move(output)),
        extension_(std::move(extension)) {}

  void follow(Source& source) override {
    if (!is_in_place()) return;
    extension_ = extension_in_place(source);
    accept(losses_of(source, job()));
  }

 protected:
  [[nodiscard]] const Job& job() const { return destination_.job(); }
  [[nodiscard]] bool is_in_place() const { return file_.output().kind == Output::Kind::in_place; }

  void accept(const std::vector<std::string>& losses) {
    const auto note = about(file_.output().path, [&] { return judge_losses(losses, job()); });
    if (note) loss_notes_.push_back(*note);
  }

  /// Once the writer has finished.
  template <class Writer>
  void publish(const Writer& writer) {
    context_.reporter.throw_if_stopped();
    file_.writing([&] {
      if (context_.tasks.destinations().size() > 1) context_.claims.claim(file_.output().path);
      file_.commit();
    });
    for (const std::string& note : loss_notes_) context_.reporter.note(index_, note);
    for (const std::string& note : writer.notes())
      context_.reporter.note(index_, destination_.prefix() + note);
    if (writer.has_location()) context_.reporter.note(index_, std::string(kLocationNote));
  }

  const JobContext& context_;
  const Destination& destination_;
  std::size_t index_;
  OutputFile file_;
  std::string extension_;
  std::vector<std::string> loss_notes_;
};

class PageSink final : public FileSink {
 public:
  using FileSink::FileSink;

  void follow(Source& source) override {
    FileSink::follow(source);
    is_of_clip_ = source.pages() == nullptr;
    if (is_of_clip_) return;
    const Reader& reader = *source.pages();
    series_ = reader.picked_series();
    if (series_.size() > 1 && io::format_named(extension_) != "TIFF") {
      refuse(label_of(source.file()), ": only a .tif file holds several series, and it has ",
             series_on_offer(reader));
    }
    if (const std::optional<FrameRange>& range = job().frames)
      series_.front().stack = picked_stack(series_.front().stack, {*range, reader.pages()});
  }

  [[nodiscard]] std::int64_t check(const Format& result) const override {
    // What libwebp's encoders need for each pixel. The others go by rows or strips.
    constexpr std::int64_t kLossyWebpBytes = 8;
    constexpr std::int64_t kLosslessWebpBytes = 32;
    const WriteOptions options = options_for(result);
    io::FileWriter::check(extension_, options, result, series_.front().stack, purpose());
    const std::int64_t per_pixel =
        options.lossless || is_in_place() ? kLosslessWebpBytes : kLossyWebpBytes;
    return result.frame_bytes() +
           (extension_ == "webp" ? per_pixel * result.width * result.height : 0);
  }

  void add(const ConstView& result, const Frame& frame, const Metadata& metadata) override {
    if (writer_ && is_of_clip_ && !holds_pages(extension_)) {
      refuse("a .", extension_, " file holds one frame; pick one, as with --frames 0:1, ",
             "or number the files, as in -o frames/%04d.", extension_);
    }
    file_.writing([&] {
      if (!writer_) {
        writer_.emplace(extension_, options_for(result.format()), series_.front().stack, purpose(),
                        [&] { return file_.open(OutputFile::Access::seeking); });
      }
      if (next_series_ < series_.size() && frame.index == series_[next_series_].first_page)
        writer_->start_series(series_[next_series_++].stack);
      writer_->add(result, metadata);
    });
  }

  void commit() override {
    file_.writing([&] { writer_->finish(); });
    accept(writer_->losses());
    publish(*writer_);
  }

 private:
  [[nodiscard]] io::FileWriter::Purpose purpose() const {
    using Purpose = io::FileWriter::Purpose;
    return is_in_place() ? Purpose::replacement : Purpose::new_file;
  }

  /// NPY keeps the inputs' layout, unless the steps have given the image an axis which that lacks.
  [[nodiscard]] WriteOptions options_for(const Format& page) const {
    WriteOptions options = write_options_of(job());
    options.ome = options.ome || io::names_ome(file_.output().path);
    if (options.layout == ArrayLayout::nhw && (page.channels > 1 || page.planar)) {
      options.layout = page.planar ? ArrayLayout::nchw : ArrayLayout::automatic;
    }
    return options;
  }

  std::vector<Series> series_ = {Series()};  ///< Those that are read.
  std::size_t next_series_ = 1;
  bool is_of_clip_ = false;
  std::optional<io::FileWriter> writer_;
};

class ClipSink final : public FileSink {
 public:
  using FileSink::FileSink;

  void follow(Source& source) override {
    FileSink::follow(source);
    clip_ = source.clip();
  }

  [[nodiscard]] std::int64_t check(const Format& result) const override {
    constexpr std::int64_t kEncoderBytes = 200;  // for each pixel; x264 looks 40 frames ahead
    constexpr std::int64_t kQueuedFrames = 6;
    if (extension_ == "y4m") return kQueuedFrames * result.frame_bytes();
    return kEncoderBytes * result.width * result.height * sample_bytes(result.type);
  }

  void add(const ConstView& result, const Frame& frame, const Metadata& /*metadata*/) override {
    // A sample may repeat a clip's frame, which can be shown only once at its own time.
    if (std::exchange(last_, frame.index) == frame.index && clip_ != nullptr && job().fps == 0)
      return;
    file_.writing([&] {
      if (!writer_) start(result.format());
      if (job().fps > 0) return writer_->write(result);
      writer_->write(result, frame.time.value(), frame.duration);
    });
    const std::optional<std::string> loss = writer_->frame_loss();
    if (loss && !std::exchange(has_frame_loss_, true)) accept({*loss});
  }

  void commit() override {
    context_.reporter.throw_if_stopped();
    file_.writing([&] { writer_->finish(); });
    publish(*writer_);
  }

 private:
  void start(const Format& format) {
    using Purpose = video::ClipWriter::Purpose;
    VideoWriteOptions options = video_options_of(job(), clip_, extension_);
    options.keep_all = options.keep_all || is_in_place();
    writer_.emplace(format, options, is_in_place() ? Purpose::replacement : Purpose::new_file,
                    [&] { return file_.open(OutputFile::Access::in_order); });
  }

  const VideoReader* clip_ = nullptr;
  std::optional<video::ClipWriter> writer_;
  bool has_frame_loss_ = false;
  std::int64_t last_ = -1;
};

/// Compressing an image takes longer than decoding a frame, so each core gets a file to write.
class NumberedSink final : public Sink {
 public:
  NumberedSink(const JobContext& context, const Destination& destination, std::size_t index,
               Output pattern, std::string extension)
      : context_(context),
        destination_(destination),
        index_(index),
        pattern_(std::move(pattern)),
        extension_(std::move(extension)),
        slots_(std::min(context.cores, kMostSlots)) {}

  void follow(Source& source) override {
    const Reader* reader = source.pages();
    if (reader == nullptr || reader->picked_series().size() == 1) return;
    context_.reporter.note(index_, "the numbers run on from one series to the next: it has " +
                                       series_on_offer(*reader));
  }

  [[nodiscard]] std::int64_t check(const Format& result) const override {
    return std::ssize(slots_) *
           PageSink(context_, destination_, index_, pattern_, extension_).check(result);
  }

  void add(const ConstView& result, const Frame& frame, const Metadata& metadata) override {
    if (std::exchange(last_, frame.index) == frame.index) return;  // a sample may repeat it
    Slot& slot = slots_[added_++ % slots_.size()];
    if (slot.written.valid()) slot.written.get();
    if (!slot.image || !identical(slot.image->format(), result.format()))
      slot.image.emplace(result.format());
    copy(result, *slot.image);
    slot.written = std::async(std::launch::async, [this, &slot, frame, metadata] {
      PageSink file(context_, destination_, index_, output_of_frame(pattern_, frame.index),
                    extension_);
      file.add(*slot.image, frame, metadata);
      file.commit();
    });
  }

  void commit() override {
    for (Slot& slot : slots_) {
      if (slot.written.valid()) slot.written.get();
    }
    const FrameRange range = context_.job.frames.value_or(FrameRange());
    if (range == FrameRange{.end = range.end} && added_ < range.end) remove_stale_frames();
  }

 private:
  static constexpr int kMostSlots = 16;

  struct Slot {
    std::optional<Image> image;
    std::future<void> written;  ///< Last, so that it is waited for first.
  };

  /// What a longer clip has left would pass for the end of this one.
  void remove_stale_frames() const {
    std::vector<std::string> left;
    for (const std::int64_t frame : context_.frames.existing(pattern_.path)) {
      if (frame < added_) continue;
      const Output stale = output_of_frame(pattern_, frame);
      const auto record = context_.provenance.find_output(FileState(stale.path), stale.key);
      const bool is_ours = record && record->kind == Record::Kind::frame;
      if (!is_ours || std::remove(stale.path.c_str()) != 0) left.push_back(stale.path);
    }
    if (left.empty()) return;
    constexpr std::size_t kMostNamed = 5;
    std::string names;
    for (std::size_t i = 0; i < std::min(left.size(), kMostNamed); ++i)
      names += (i == 0 ? "" : ", ") + left[i];
    if (left.size() > kMostNamed) names += concat(" and ", left.size() - kMostNamed, " more");
    context_.reporter.note(index_,
                           "past its last frame lie files that pixfuse did not write as "
                           "frames, or that were changed, and they stay: " +
                               names);
  }

  const JobContext& context_;
  const Destination& destination_;
  std::size_t index_;
  Output pattern_;
  std::string extension_;
  std::int64_t added_ = 0;
  std::int64_t last_ = -1;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Sink> Sink::open(const JobContext& context, std::size_t index, const Route& route) {
  Output output = context.output_of(index, route);
  const std::vector<Input>& joined = context.tasks.joined();
  output.permissions = permissions_of(route.input);
  for (const Input& input : joined) output.permissions &= permissions_of(input.path);
  if (route.replaces_input) {
    take_original(output, context.job);
  } else if (output.provenance != nullptr && joined.empty() && route.input != kStandardStream) {
    output.source = of_source(route.input);
  }
  if (route.numbered)
    return std::make_unique<NumberedSink>(context, *route.destination, index, output,
                                          route.extension);
  if (is_video_extension(route.extension))
    return std::make_unique<ClipSink>(context, *route.destination, index, output, route.extension);
  return std::make_unique<PageSink>(context, *route.destination, index, output, route.extension);
}

}  // namespace pixfuse::jobs
