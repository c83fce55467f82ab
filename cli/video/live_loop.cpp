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
#include "pixfuse/internal/frame_work.hpp"
#include "pixfuse/internal/outputs.hpp"
#include "pixfuse/internal/recording.hpp"
#include "safe_text.hpp"
#include "video/pace.hpp"
#include "video/pipeline_watch.hpp"
#include "video/preview.hpp"

namespace pixfuse::cli {
namespace {

/// How long keys and Ctrl-C may go unseen while no frame comes.
constexpr std::chrono::duration<double> kPatience{0.02};
constexpr std::chrono::seconds kNoticeTime{3};

/// Finishing a recording takes a moment, which a hasty second Ctrl-C must not cut short.
constexpr std::chrono::seconds kFinishingTime{2};

/// A pipeline, with what it gave for the last frame.
struct Processing {
  Processing(const LoadedPipeline& loaded, const Format& input, bool stores)
      : work(loaded.pipeline(), loaded.options(), input, stores) {
    if (work.image_formats().size() > 1)
      refuse("live shows and records one image; leave the outputs of the others out");
    if (!work.image_formats().empty()) image.emplace(work.image_formats().front());
  }

  void run(const VideoFrame& frame) {
    values = work.run(frame.image, frame.index,
                      image ? std::vector{image->view()} : std::vector<View>());
  }

  /// Of the image that is shown or recorded.
  [[nodiscard]] Format format() const {
    if (!image) refuse("all outputs are measurements; add one for an image, or give --no-window");
    return image->format();
  }

  jobs::FrameWork work;
  std::optional<Image> image;
  std::vector<Measurements> values;
};

bool same_names(const Measurements& a, const Measurements& b) {
  return a.output == b.output && a.shape == b.shape;
}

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
  std::unique_ptr<Processing> current_;
  std::optional<Preview> preview_;
  std::optional<jobs::Recording> recording_;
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
    recording_.emplace(jobs::Recording::Settings{request.record, request.save, request.source,
                                                 source_, loaded_->pipeline(), loaded_->options()},
                       current_->format());
  }
  if (!request.no_window) {
    preview_.emplace(source_.format(), current_->format(), current_->work.pipeline().measures(),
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
  check_printable(loaded->pipeline());
  return loaded;
}

void LiveLoop::adopt(std::unique_ptr<LoadedPipeline> loaded) {
  const bool stores = !request_.no_window || !request_.record.empty();
  auto next = std::make_unique<Processing>(*loaded, source_.format(), stores);
  if (!request_.no_window) Preview::check(next->format());
  if (frame_) next->run(*frame_);
  if (recording_) recording_->expect(next->format());

  const bool same_columns = current_ && !next->values.empty() &&
                            std::ranges::equal(current_->values, next->values, same_names);
  const bool prints = request_.style.json || request_.style.csv ||
                      (request_.no_window && request_.record != jobs::kStandardStream);
  if (prints && !same_columns) printer_.emplace(request_.style, width_of(request_.source), true);

  current_ = std::move(next);
  loaded_ = std::move(loaded);
  text_ = loaded_->pipeline().text();
  trace_.clear();
  if (!current_->values.empty()) trace_.add(current_->values.front());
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
  catch_interrupts(recording_ ? kFinishingTime : std::chrono::seconds());
  if (const std::string name = recording_ ? recording_->unfinished_name() : ""; !name.empty())
    complain("recording to " + name + ", which becomes " + request_.record +
             " when it is finished");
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
  for (const std::string& note : recording_ ? recording_->finish() : std::vector<std::string>())
    complain("note: " + note);
  if (failure) std::rethrow_exception(failure);
}

bool LiveLoop::next_frame() {
  if (!(frame_ = source_.read())) return false;
  current_->run(*frame_);
  pace_.add(frame_->arrival);
  if (recording_) recording_->add(*current_->image, *frame_);
  if (!current_->values.empty()) {
    if (preview_) trace_.add(current_->values.front());
    if (printer_) printer_->print({request_.source, frame_->index, frame_->time}, current_->values);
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
  if (recording_) recording_->pause();
}

/// Under a name that no file has yet. A failure is no reason to stop.
void LiveLoop::save_frame() {
  const char* extension = current_->format().type == Type::f32 ? ".npy" : ".png";
  const std::string stem = "frame-" + std::to_string(frame_->index);
  std::string name = stem + extension;
  std::error_code ignored;
  for (int copy = 2; exists(std::filesystem::symlink_status(name, ignored)); ++copy) {
    name = stem + '-' + std::to_string(copy) + extension;
  }
  try {
    jobs::Outputs outputs;
    outputs.add(name, {&request_.source, 1});
    outputs.write_image(name, *current_->image);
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
        {frame_->image, *current_->image, trace_, status, noticed ? notice_ : text_, mistake_});
  } else if (!current_->work.pipeline().measures() && status != status_line_ &&
             isatty(STDERR_FILENO) != 0) {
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
