#include "video/video_job.hpp"

#include <chrono>
#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include "video/frame_sink.hpp"
#include "video/frame_source.hpp"
#include "video/frame_work.hpp"

namespace pixfuse::cli {
namespace {

/// A decoder's references and threads hold about twice as many, at half the size of RGB.
constexpr std::int64_t kDecodedFrames = 12;

class VideoJob {
 public:
  VideoJob(const RunContext& context, std::size_t index)
      : context_(context),
        index_(index),
        task_(context.tasks[index]),
        sink_(FrameSink::open(context, index, task_)),
        source_(FrameSource::open(context, task_)) {}

  void run() {
    while (const std::optional<VideoFrame> frame = source_->next()) {
      context_.reporter.throw_if_stopped();
      for_input({source_->file()}, [&] { compute(*frame); });
      if (sink_) sink_->add(work_->image(), *frame, source_->clip());
      if (work_->measures()) report_values(*frame);
      const double progress = source_->progress();
      context_.reporter.advance(index_, progress - std::exchange(progress_, progress));
    }
    if (!work_)
      throw about(task_.label(), {Category::file, "it ends before the frames of --frames"});
    if (sink_) sink_->commit();
  }

 private:
  void compute(const VideoFrame& frame) {
    // Images that are joined may differ, as long as the pipeline makes them alike.
    if (!work_ || work_->input_format() != frame.image.format()) prepare(frame.image.format());
    work_->run(frame.image, frame.index);
  }

  void prepare(const Format& input) {
    const Format output =
        context_.loaded.pipeline().output_format(input, context_.loaded.options());
    if (work_ && work_->output_format() != output) {
      throw Error(Category::unsupported,
                  "it gives " + to_string(output) + ", but the clip so far is " +
                      to_string(work_->output_format()) +
                      "; make the frames alike, as with 'rgb | resize WxH fit=pad'");
    }
    bytes_ = kDecodedFrames * input.frame_bytes() + (sink_ ? sink_->memory(output) : 0);
    context_.memory.check(bytes_);
    lease_.reset();
    lease_ = context_.memory.reserve(bytes_);
    work_.emplace(context_.loaded, input, sink_ != nullptr);
  }

  /// Values are printed in the order of the inputs, so a later clip may have to wait.
  void report_values(const VideoFrame& frame) {
    Reporter& reporter = context_.reporter;
    if (!reporter.has_room_for(index_)) {
      lease_.reset();  // the task that it waits for may need the memory
      while (!reporter.has_room_for(index_)) {
        reporter.throw_if_stopped();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      lease_ = context_.memory.reserve(bytes_);
    }
    reporter.measured(index_, {frame.index, work_->measurements(), frame.time, source_->file()});
  }

  const RunContext& context_;
  std::size_t index_;
  Task task_;
  std::int64_t bytes_ = 0;
  MemoryBudget::Lease lease_;
  std::unique_ptr<FrameSink> sink_;
  std::unique_ptr<FrameSource> source_;
  std::optional<FrameWork> work_;
  double progress_ = 0;
};

}  // namespace

void run_video_task(const RunContext& context, std::size_t index) {
  std::exception_ptr failure;
  try {
    VideoJob(context, index).run();
  } catch (...) {
    failure = std::current_exception();
  }
  context.reporter.finish(index, failure);
}

}  // namespace pixfuse::cli
