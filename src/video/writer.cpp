// The public writer: a clip that appears whole or not at all, and errors that name it.
#include "core/fork.hpp"
#include "core/path.hpp"
#include "io/pending_file.hpp"
#include "pixfuse/video.hpp"
#include "video/clip_writer.hpp"
#include "video/reader.hpp"

namespace pixfuse {

struct VideoWriter::State : OwnedByProcess<State> {
  std::FILE* open(const std::filesystem::path& path) {
    std::FILE* stream = file.emplace(path).file();
    unflushed.emplace(stream);
    return stream;
  }

  /// Throws in a forked child, which lacks the writer's thread.
  video::ClipWriter& own_writer() {
    check_process("video writer");
    return *writer;
  }

  std::string name;
  std::optional<io::PendingFile> file;  ///< Empty for standard output.
  std::optional<UnflushedInChild> unflushed;
  std::optional<video::ClipWriter> writer;
};

VideoWriter::VideoWriter(const std::filesystem::path& path, const Format& format,
                         const VideoWriteOptions& options)
    : state_(std::make_unique<State>()) {
  const bool is_stream = path.native() == video::kStandardStream;
  state_->name = is_stream ? "standard output" : checked_path(path.native());
  video::naming(state_->name, [&] {
    VideoWriteOptions settled = options;
    settled.extension = video::container_of(path, options.extension);
    state_->writer.emplace(format, settled, video::ClipWriter::Purpose::new_file,
                           [&] { return is_stream ? stdout : state_->open(path); });
  });
}

VideoWriter::VideoWriter(VideoWriter&& other) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&& other) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const ConstView& image) {
  for (std::int64_t index = 0; index < image.frames(); ++index)
    video::naming(state_->name, [&] { state_->own_writer().write(image.frame(index)); });
}

void VideoWriter::write(const ConstView& image, double time, double duration) {
  video::naming(state_->name, [&] { state_->own_writer().write(image, time, duration); });
}

void VideoWriter::finish() {
  video::naming(state_->name, [&] {
    state_->own_writer().finish();
    state_->unflushed.reset();
    if (state_->file) return state_->file->commit(false);
    if (std::fflush(stdout) != 0) io::fail_with_errno();
  });
}

std::vector<std::string> VideoWriter::notes() const { return state_->own_writer().notes(); }

std::vector<std::string> video_extensions() {
  return {"avi", "m4v", "mkv", "mov", "mp4", "ts", "webm", "y4m"};
}

}  // namespace pixfuse
