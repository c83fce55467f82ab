// The public writer: a clip that appears whole or not at all, and errors that name it.
#include "io/pending_file.hpp"
#include "pixfuse/video.hpp"
#include "video/clip_writer.hpp"
#include "video/reader.hpp"

namespace pixfuse {

struct VideoWriter::State {
  std::string name;
  std::optional<io::PendingFile> file;  ///< Empty for standard output.
  std::optional<video::ClipWriter> writer;
};

VideoWriter::VideoWriter(const std::filesystem::path& path, const Format& format,
                         const VideoWriteOptions& options)
    : state_(std::make_unique<State>()) {
  const bool is_stream = path.native() == video::kStandardStream;
  state_->name = is_stream ? "standard output" : path.native();
  video::naming(state_->name, [&] {
    VideoWriteOptions settled = options;
    settled.extension = video::container_of(path, options.extension);
    state_->writer.emplace(format, settled, video::ClipWriter::Purpose::new_file,
                           [&] { return is_stream ? stdout : state_->file.emplace(path).file(); });
  });
}

VideoWriter::VideoWriter(VideoWriter&& other) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&& other) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const ConstView& image) {
  for (std::int64_t index = 0; index < image.frames(); ++index)
    video::naming(state_->name, [&] { state_->writer->write(image.frame(index)); });
}

void VideoWriter::write(const ConstView& image, double time, double duration) {
  video::naming(state_->name, [&] { state_->writer->write(image, time, duration); });
}

void VideoWriter::finish() {
  video::naming(state_->name, [&] {
    state_->writer->finish();
    if (state_->file) return state_->file->commit(false);
    if (std::fflush(stdout) != 0) io::fail_with_errno();
  });
}

std::vector<std::string> VideoWriter::notes() const { return state_->writer->notes(); }

std::vector<std::string> video_extensions() {
  return {"avi", "m4v", "mkv", "mov", "mp4", "ts", "webm", "y4m"};
}

}  // namespace pixfuse
