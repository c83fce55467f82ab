#include "video/frame_sink.hpp"

#include <algorithm>
#include <filesystem>
#include <future>
#include <optional>
#include <vector>

#include "run/destination.hpp"
#include "video/numbered_name.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

class ClipSink final : public FrameSink {
 public:
  ClipSink(const RunContext& context, std::size_t index, const Task& task)
      : context_(context), index_(index), task_(task), source_(context.ledger.source_of(task)) {}

  [[nodiscard]] std::int64_t memory(const Format& result) const override {
    constexpr std::int64_t kEncoderBytes = 200;  // for each pixel; x264 looks 40 frames ahead
    constexpr std::int64_t kQueuedFrames = 6;
    if (task_.extension == "y4m") return kQueuedFrames * result.frame_bytes();
    return kEncoderBytes * result.width * result.height * sample_bytes(result.type);
  }

  void add(const ConstView& result, const VideoFrame& frame, const VideoReader* clip) override {
    stopping_if_full([&] {
      if (!writer_) open(result.format(), clip);
      if (context_.request.fps > 0) return writer_->write(result);
      writer_->write(result, frame.time, frame.duration);
    });
  }

  void commit() override {
    context_.reporter.throw_if_stopped();
    stopping_if_full([&] { context_.ledger.commit(task_, source_, [&] { writer_->finish(); }); });
    for (const std::string& note : writer_->notes()) context_.reporter.note(index_, note);
  }

 private:
  void open(const Format& format, const VideoReader* clip) {
    VideoWriteOptions options = parse_video_settings(context_.request.save);
    options.source = clip;
    options.fps = context_.request.fps;
    options.extension = task_.extension;
    options.threads = context_.request.options.threads;
    if (task_.name.find('/') != std::string::npos)
      create_folder(fs::path(task_.output).parent_path());
    writer_.emplace(task_.output, format, options);
  }

  const RunContext& context_;
  std::size_t index_;
  Task task_;
  Fingerprint source_;
  std::optional<VideoWriter> writer_;
};

class PageSink final : public FrameSink {
 public:
  PageSink(const RunContext& context, std::size_t index, const Task& task)
      : task_(task), destination_(context, index, task) {}

  [[nodiscard]] std::int64_t memory(const Format& result) const override {
    return destination_.check(result, {});
  }

  void add(const ConstView& result, const VideoFrame& /*frame*/,
           const VideoReader* /*clip*/) override {
    if (++pages_ == 2 && !holds_pages(task_.extension)) {
      refuse("a ." + task_.extension + " file holds one frame; pick one, as with --frames 0:1, " +
             "or number the files, as in -o frames/%04d." + task_.extension);
    }
    destination_.add(result, {}, {});
  }

  void commit() override { destination_.commit(); }

 private:
  Task task_;
  Destination destination_;
  std::int64_t pages_ = 0;
};

/// Compressing an image takes longer than decoding a frame, so each core gets a file to write.
class NumberedSink final : public FrameSink {
 public:
  NumberedSink(const RunContext& context, std::size_t index, const Task& task)
      : context_(context),
        index_(index),
        task_(task),
        name_(*NumberedName::parse(task.output)),
        slots_(std::min(context.cores, kMostSlots)) {}

  [[nodiscard]] std::int64_t memory(const Format& result) const override {
    return std::ssize(slots_) * Destination(context_, index_, task_).check(result, {});
  }

  void add(const ConstView& result, const VideoFrame& frame, const VideoReader* /*clip*/) override {
    if (const fs::path folder = fs::path(task_.output).parent_path();
        added_ == 0 && !folder.empty()) {
      create_folder(folder);
    }
    Task task = task_;
    task.output = name_.of(frame.index);

    Slot& slot = slots_[added_++ % slots_.size()];
    if (slot.written.valid()) slot.written.get();
    if (!slot.image) slot.image.emplace(result.format());
    copy(result, *slot.image);
    slot.written = std::async(std::launch::async, [this, &slot, task] {
      Destination destination(context_, index_, task);
      destination.add(*slot.image, {}, {});
      destination.commit();
    });
  }

  void commit() override {
    for (Slot& slot : slots_) {
      if (slot.written.valid()) slot.written.get();
    }
  }

 private:
  static constexpr int kMostSlots = 16;

  struct Slot {
    std::optional<Image> image;
    std::future<void> written;  ///< Last, so that it is waited for first.
  };

  const RunContext& context_;
  std::size_t index_;
  Task task_;
  NumberedName name_;
  std::size_t added_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<FrameSink> FrameSink::open(const RunContext& context, std::size_t index,
                                           const Task& task) {
  if (task.output.empty()) return nullptr;
  if (task.numbered) return std::make_unique<NumberedSink>(context, index, task);
  if (!is_video_extension(task.extension)) return std::make_unique<PageSink>(context, index, task);
  return std::make_unique<ClipSink>(context, index, task);
}

}  // namespace pixfuse::cli
