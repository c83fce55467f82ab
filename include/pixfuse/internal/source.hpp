// The frames of an input, whether they are the pages of an image file or those of a clip.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "pixfuse/internal/inputs.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/jobs.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::jobs {

/// An input that can be opened more than once. An image in a pipe is read now, and held in memory.
class InputFile {
 public:
  InputFile(const Input& input, std::int64_t max_memory);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_clip() const { return is_clip_; }
  [[nodiscard]] bool is_held() const { return held_ != nullptr; }

  /// Holds it in memory from now on, whatever it is, and gives its bytes.
  std::span<const std::byte> hold();

  /// For an image. The reader must not outlive this object, and its copies.
  [[nodiscard]] Reader open(const ReadOptions& options) const;

  /// Runs work on such a reader, whose errors lack the file's name if it reads from memory.
  void naming(const std::function<void()>& work) const;

 private:
  std::string path_;
  bool is_clip_;
  std::int64_t max_memory_;
  std::shared_ptr<const std::string> held_;
};

struct SourceOptions {
  ReadOptions read = {};
  FrameRange range = {};  ///< Of the frames of a clip or a film.
  double fps = 0;         ///< Of a film. With 0, an animation keeps its own times.
  int threads = 0;
  /// Is called often while a clip keeps the caller waiting, and may throw.
  std::function<void()> poll = [] {};
};

/// What is known of a frame once it has been read.
struct Frame {
  std::string file;
  std::int64_t index = 0;
  std::optional<double> time = {};  ///< In seconds. Pages have none.
  double duration = 0;
  double progress = 0;    ///< Through the source, from 0 to 1; always 0 if its length is not known.
  std::string note = {};  ///< What the user should be told of it, if anything.
  FramePlace place = {};
  Meaning meaning = {};  ///< As `Reader::last_meaning`.
};

/// Errors name the file. One thread may use a source at a time.
class Source {
 public:
  static std::unique_ptr<Source> open(const InputFile& file, const SourceOptions& options);
  /// A film: the pages of all these images, as the frames of one clip. Each gives one series.
  static std::unique_ptr<Source> film(std::vector<Input> images, const SourceOptions& options);

  virtual ~Source() = default;

  /// Of the frame that is read next.
  [[nodiscard]] virtual const std::string& file() const = 0;
  /// Describes the next frame. Empty if there is known to be none.
  [[nodiscard]] virtual std::optional<PageInfo> peek() = 0;
  /// `into` has the format that `peek` gives. Empty at the end.
  virtual std::optional<Frame> read(const View& into) = 0;
  /// The same, and the image gets the frame's meaning.
  std::optional<Frame> read_into(Image& image);

  /// Where to read its frames to, for work on `device`. A GPU decodes JPEGs itself.
  [[nodiscard]] Device memory_for(Device device) const {
    const bool is_jpeg = reader() != nullptr && reader()->format_name() == "JPEG";
    return is_jpeg && device.kind() == Device::Kind::cuda ? device : Device::cpu();
  }

  /// Null unless the frames are the pages of one file, which can be read in any order.
  [[nodiscard]] virtual Reader* pages() { return nullptr; }
  /// That of the frame which `peek` has described, in a film too. Null for a clip.
  [[nodiscard]] virtual const Reader* reader() const { return nullptr; }
  /// Null unless they come from a clip.
  [[nodiscard]] virtual const VideoReader* clip() const { return nullptr; }
};

}  // namespace pixfuse::jobs
