#include "video/recorder.hpp"

#include <utility>

#include "status.hpp"
#include "video/frame_work.hpp"

namespace pixfuse::cli {

Recorder::Recorder(const std::string& path, const Format& result, const VideoWriteOptions& options)
    : format_(result), writer_(path, result, options) {}

void Recorder::expect(const Format& result) {
  if (result == format_) return fit_.reset();
  const Prepared fit = fitting(result, format_).prepare(result, {.device = Device::cpu()});
  if (fit.output_format() != format_) {
    refuse("the recording has alpha, so the result must stay " + to_string(format_));
  }
  if (!fitted_) fitted_.emplace(format_);
  fit_ = fit;
}

void Recorder::add(const ConstView& result, const VideoFrame& frame) {
  // A file stands still in a pause, and must stay in step with its sound.
  const bool moved_on = std::exchange(paused_, false) && frame.time - *end_ > 2 * frame.duration;
  if (moved_on) skipped_ += frame.time - *end_;
  if (fit_) fit_->run(result, *fitted_);
  writer_.write(fit_ ? ConstView(*fitted_) : result, frame.time - skipped_, frame.duration);
  end_ = frame.time + frame.duration;
}

void Recorder::finish() {
  if (!end_) return;
  writer_.finish();
  for (const std::string& note : writer_.notes()) complain("note: " + note);
}

}  // namespace pixfuse::cli
