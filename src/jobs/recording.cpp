#include "pixfuse/internal/recording.hpp"

#include <optional>
#include <utility>

#include "io/known_transform.hpp"
#include "jobs/errors.hpp"
#include "jobs/output_file.hpp"
#include "jobs/saving.hpp"
#include "pixfuse/internal/frame_work.hpp"
#include "pixfuse/internal/inputs.hpp"
#include "video/clip_writer.hpp"

namespace pixfuse::jobs {

struct Recording::State {
  State(const Settings& settings, const Format& result)
      : format(result),
        file({.path = settings.path,
              .kind = Output::Kind::recording,
              .permissions = permissions_of(settings.source)}) {}

  /// A failure says where the frames so far are.
  template <class Work>
  void writing(Work work) {
    try {
      file.writing(work);
    } catch (const Error& error) {
      if (!end || file.interim_name().empty()) throw;
      throw error.reworded(concat(error.what(), "; what was recorded is in ", file.interim_name()));
    }
  }

  Format format;
  OutputFile file;
  std::optional<video::ClipWriter> writer;
  std::optional<Prepared> fit;
  std::optional<Image> fitted;
  std::optional<double> end;  ///< Of the last frame, in the source's time.
  double skipped = 0;         ///< Seconds of the source that pauses have left out.
  bool paused = false;
};

Recording::Recording(const Settings& settings, const Format& result)
    : state_(std::make_unique<State>(settings, result)) {
  VideoWriteOptions options = parse_video_settings(settings.save);
  options.source = &settings.reader;
  options.threads = settings.options.threads;
  options.transform = transform_of(settings.pipeline, settings.reader.format(), settings.options);
  state_->writing([&] {
    options.extension = video::container_of(settings.path, "");
    state_->writer.emplace(result, options, video::ClipWriter::Purpose::recording,
                           [&] { return state_->file.open(OutputFile::Access::in_order); });
  });
}

Recording::~Recording() = default;

std::string Recording::unfinished_name() const { return state_->file.interim_name(); }

void Recording::expect(const Format& result) {
  State& state = *state_;
  if (result == state.format) return state.fit.reset();
  const Prepared fit = fitting(result, state.format).prepare(result, {.device = Device::cpu()});
  if (fit.output_format() != state.format) {
    refuse("the recording has alpha, so the result must stay ", to_string(state.format));
  }
  if (!state.fitted) state.fitted.emplace(state.format);
  state.fit = fit;
}

void Recording::add(const ConstView& result, const VideoFrame& frame) {
  State& state = *state_;
  // A file stands still in a pause, and must stay in step with its sound.
  const bool moved_on =
      std::exchange(state.paused, false) && frame.time - *state.end > 2 * frame.duration;
  if (moved_on) state.skipped += frame.time - *state.end;
  if (state.fit) state.fit->run(result, *state.fitted);
  state.writing([&] {
    state.writer->write(state.fit ? ConstView(*state.fitted) : result, frame.time - state.skipped,
                        frame.duration);
  });
  state.file.keep_if_unfinished();
  state.end = frame.time + frame.duration;
}

void Recording::pause() { state_->paused = state_->end.has_value(); }

std::vector<std::string> Recording::finish() {
  if (!state_->end) return {};
  state_->writing([&] {
    state_->writer->finish();
    state_->file.commit();
  });
  return state_->writer->notes();
}

}  // namespace pixfuse::jobs
