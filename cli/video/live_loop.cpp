#include "video/live_loop.hpp"

#include <unistd.h>

#include <exception>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "interrupt.hpp"
#include "loaded_pipeline.hpp"
#include "measurement_printer.hpp"
#include "pixfuse/io.hpp"
#include "video/frame_work.hpp"
#include "video/pace.hpp"
#include "video/pipeline_watch.hpp"
#include "video/preview.hpp"
#include "video/recorder.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
namespace {

/// How long keys and Ctrl-C may go unseen while no frame comes.
constexpr std::chrono::duration<double> kPatience{0.02};
constexpr std::chrono::seconds kNoticeTime{3};

class LiveLoop {
 public:
  explicit LiveLoop(const LiveRequest& request);

  void run();

 private:
  [[nodiscard]] std::unique_ptr<LoadedPipeline> load() const;
  /// Changes nothing if it throws.
  void adopt(std::unique_ptr<LoadedPipeline> loaded);
  void reload();
  /// False at the end of the source.
  bool next_frame();
  /// False if the user quits.
  bool obey_keys();
  void toggle_pause();
  void save_frame();
  void show();
  void say(const std::string& message);

  const LiveRequest& request_;
  PipelineWatch watch_;
  std::unique_ptr<LoadedPipeline> loaded_;
  VideoReader source_;
  std::unique_ptr<FrameWork> work_;
  std::optional<Preview> preview_;
  std::optional<Recorder> recorder_;
  std::optional<MeasurementPrinter> printer_;

  std::optional<VideoFrame> frame_;
  Pace pace_;
  Trace trace_;
  bool paused_ = false;
  bool stale_ = false;  ///< Whether the window lags behind.
  std::string text_;    ///< Of the pipeline.
  std::string mistake_;
  std::string notice_;
  Pace::Clock::time_point noticed_at_;
  std::string status_line_;  ///< What the terminal shows, if there is no window.
};

LiveLoop::LiveLoop(const LiveRequest& request)
    : request_(request),
      watch_(request.pipeline),
      loaded_(load()),
      source_(VideoReader::live(request.source, request.reading)) {
  adopt(std::move(loaded_));
  if (!request.record.empty()) {
    VideoWriteOptions options = parse_video_settings(request.save);
    options.source = &source_;
    options.threads = request.options.threads;
    recorder_.emplace(request.record, work_->output_format(), options);
  }
  if (!request.no_window) {
    preview_.emplace(source_.format(), work_->output_format(), work_->measures(),
                     request.options.threads);
  }
}

std::unique_ptr<LoadedPipeline> LiveLoop::load() const {
  auto loaded =
      std::make_unique<LoadedPipeline>(request_.pipeline, request_.settings, request_.options);
  const bool styled = request_.style.json || request_.style.csv;
  if (styled && !loaded->pipeline().measures()) {
    refuse("--json and --csv print measurements; end the pipeline in one, as 'focus'");
  }
  return loaded;
}

void LiveLoop::adopt(std::unique_ptr<LoadedPipeline> loaded) {
  const bool stores = !request_.no_window || !request_.record.empty();
  auto work = std::make_unique<FrameWork>(*loaded, source_.format(), stores);
  if (!request_.no_window) Preview::check(work->output_format());
  if (frame_) work->run(frame_->image, frame_->index);
  if (recorder_) recorder_->expect(work->output_format());

  const bool same_columns = work_ && work_->measurements().names == work->measurements().names;
  const bool prints = request_.style.json || request_.style.csv ||
                      (request_.no_window && request_.record != kStandardStream);
  if (prints && !same_columns)
    printer_.emplace(request_.style, std::vector<Input>{{request_.source}}, true);
  work_ = std::move(work);
  loaded_ = std::move(loaded);
  text_ = loaded_->pipeline().text();
  trace_.clear();
  if (frame_ && work_->measures()) trace_.add(work_->measurements());
}

void LiveLoop::reload() {
  try {
    adopt(load());
    mistake_.clear();
    say("reloaded: " + text_);
  } catch (const Error& error) {
    mistake_ = error.what();
    say(mistake_ + "\nthe last pipeline goes on");
    notice_.clear();
  }
}

void LiveLoop::run() {
  catch_interrupts();
  std::exception_ptr failure;
  try {
    while (pace_.frames() < request_.frames && !interrupted() && std::cout && obey_keys()) {
      if (watch_.has_changed()) reload();
      if (paused_) {
        std::this_thread::sleep_for(kPatience);
      } else if (source_.wait(kPatience.count()) && !next_frame()) {
        break;
      }
      show();
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  const std::string summary = pace_.summary(source_.dropped());
  preview_.reset();
  say(summary);
  if (recorder_) recorder_->finish();
  if (failure) std::rethrow_exception(failure);
}

bool LiveLoop::next_frame() {
  if (!(frame_ = source_.read())) return false;
  work_->run(frame_->image, frame_->index);
  pace_.add(frame_->arrival);
  if (recorder_) recorder_->add(work_->image(), *frame_);
  if (work_->measures()) {
    if (preview_) trace_.add(work_->measurements());
    if (printer_)
      printer_->print(request_.source, work_->measurements(), frame_->index, frame_->time);
  }
  stale_ = true;
  return true;
}

bool LiveLoop::obey_keys() {
  while (const std::optional<char> key = preview_ ? preview_->key() : std::nullopt) {
    if (key == 'q' || key == VideoWindow::kEscape) return false;
    if (key == ' ') toggle_pause();
    if (key == 's' && frame_) save_frame();
  }
  return true;
}

void LiveLoop::toggle_pause() {
  paused_ = !paused_;
  if (!paused_) return;
  source_.pause();
  pace_.pause();
  if (recorder_) recorder_->pause();
}

/// Under a name that no file has yet. A failure is no reason to stop.
void LiveLoop::save_frame() {
  const char* extension = work_->output_format().type == Type::f32 ? ".npy" : ".png";
  const std::string stem = "frame-" + std::to_string(frame_->index);
  std::string name = stem + extension;
  std::error_code ignored;
  for (int copy = 2; exists(std::filesystem::symlink_status(name, ignored)); ++copy) {
    name = stem + '-' + std::to_string(copy) + extension;
  }
  try {
    write(name, work_->image());
    say("saved " + name);
  } catch (const Error& error) {
    say(error.what());
  }
}

void LiveLoop::show() {
  // In a pause the window may still change its size, and a notice may run out.
  if (!frame_ || !(std::exchange(stale_, false) || paused_)) return;
  const std::string status = pace_.status(source_.dropped()) + (paused_ ? "  paused" : "");
  if (preview_) {
    const bool noticed = !notice_.empty() && Pace::Clock::now() - noticed_at_ < kNoticeTime;
    preview_->show(
        {frame_->image, work_->image(), trace_, status, noticed ? notice_ : text_, mistake_});
  } else if (!work_->measures() && status != status_line_ && isatty(STDERR_FILENO) != 0) {
    status_line_ = status;
    std::cerr << '\r' + status + "\x1b[K";
  }
}

void LiveLoop::say(const std::string& message) {
  if (!std::exchange(status_line_, {}).empty()) std::cerr << "\r\x1b[K";
  complain(message);
  notice_ = message;
  noticed_at_ = Pace::Clock::now();
  stale_ = true;
}

}  // namespace

void run_live(const LiveRequest& request) { LiveLoop(request).run(); }

}  // namespace pixfuse::cli
