// Clips, cameras and streams in; clips and a window out. Y4M and the test pattern are built in. The
// rest needs FFmpeg and SDL, which are loaded on first use.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/memory.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

namespace video {
class ClipWriter;
struct ReaderAccess;
}  // namespace video

struct VideoFrame {
  ConstView image;
  std::int64_t index = 0;  ///< In the source, from 0. It jumps where frames were dropped.
  double time = 0;         ///< In seconds from the start of the source.
  double duration = 0;     ///< In seconds.
  /// When a live source had the frame, for measuring latency.
  std::chrono::steady_clock::time_point arrival = {};
  /// Whether the source's size has changed, so that this frame was fitted into the first one's.
  bool fitted = false;
};

struct VideoReadOptions {
  std::int64_t first = 0;                ///< The index of the first frame to give; it is sought.
  std::optional<std::int64_t> end = {};  ///< That of the first one not to give.
  bool orient = true;                    ///< Whether frames are turned upright.
  std::int64_t max_pixels = kDefaultMaxPixels;
  int threads = 0;  ///< The most threads to decode with; 0 means all.

  // The mode of a camera or of the test pattern; 0 leaves it open.
  std::int64_t width = 0;
  std::int64_t height = 0;
  double fps = 0;

  double timeout = 10;  ///< The seconds after which a silent camera or stream has failed.
  /// Frames whose decoding would take more bytes are refused before they are decoded.
  std::int64_t max_memory = kUnlimitedMemory;
};

/// A source of frames: gray, RGB or RGBA, and `u16` if it has more than 8 bits. A thread decodes
/// ahead, and no image is allocated per frame. Use a reader from one thread at a time.
class VideoReader {
 public:
  /// Gives every frame of a file, or of standard input for `-`. The name is never an address.
  explicit VideoReader(const std::filesystem::path& path, const VideoReadOptions& options = {});
  /// From a file's bytes, of which it keeps a copy.
  explicit VideoReader(std::span<const std::byte> bytes, const VideoReadOptions& options = {});

  /// Always gives the newest frame, and drops those that the caller is too slow for. `source` is a
  /// camera (`0` or `/dev/video0`), an address (`rtsp://...`), `test` for a moving pattern, `-`,
  /// or a file, which plays at its own pace from the first `read`.
  static VideoReader live(const std::string& source, const VideoReadOptions& options = {});

  VideoReader(VideoReader&& other) noexcept;
  VideoReader& operator=(VideoReader&& other) noexcept;
  ~VideoReader();

  /// Of every frame.
  [[nodiscard]] Format format() const;
  /// The rate that the source states; the times of its frames may vary.
  [[nodiscard]] double fps() const;
  /// How many frames the whole source says it has, if it does. Only `count` is exact.
  [[nodiscard]] std::optional<std::int64_t> frames() const;
  /// How many frames a live source has dropped since the first `read`, pauses aside.
  [[nodiscard]] std::int64_t dropped() const;

  /// Waits for the next frame; empty at the end. Its image is overwritten by the next call.
  std::optional<VideoFrame> read();
  /// Into the caller's host or device memory, which must have `format()`.
  std::optional<VideoFrame> read(const View& into);

  /// Waits at most this long for a frame or the end. If true, `read` will not wait.
  bool wait(double seconds);
  /// Until the next `read` or `wait`, a live file stands still, and a camera's or stream's frames
  /// are passed over. So the next frame is one that arrives after that call.
  void pause();

  /// Whether it reads a file or its bytes, and is not live.
  [[nodiscard]] bool is_seekable() const;

  // These need that. They see the whole clip, whatever `first` and
  // `end` are, and leave `read` where it was.

  /// These frames in this order, with the bytes that `read` gives. -1 is the last one.
  [[nodiscard]] Image get(const std::vector<std::int64_t>& indices);
  /// The frames that are on show at these times, in seconds.
  [[nodiscard]] Image at(const std::vector<double>& times);
  /// How many frames `read` would give of the whole clip.
  [[nodiscard]] std::int64_t count();
  /// The seconds to the end of its last frame.
  [[nodiscard]] double duration();

 private:
  friend class video::ClipWriter;
  friend struct video::ReaderAccess;
  struct State;
  explicit VideoReader(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

struct VideoWriteOptions {
  /// Where the frames come from. The output takes its rate, colour tags, pixel shape and, from a
  /// file, the sound that belongs to the frames written. It need only outlive the constructor.
  const VideoReader* source = nullptr;
  bool sound = true;
  double fps = 0;              ///< 0 means that of the source, or else 25.
  std::string extension = {};  ///< Names the container, if the path does not; `y4m` for `-`.
  /// `codec`, `pix_fmt`, and the encoder's own options, by FFmpeg's names: `{"crf", "18"}`.
  std::vector<std::pair<std::string, std::string>> settings = {};
  int threads = 0;  ///< The most threads to encode with; 0 means all.
  /// Whether the source's date, chapters and other metadata are copied. They can hold a location.
  bool keep_all = false;
  bool strip_gps = false;  ///< Whether a location is left out of that.
  /// How the source's frames were moved, from `Pipeline::transform`. The pixel shape and the field
  /// order follow from it. Without it, only a quarter turn and a resize to square pixels are
  /// recognised, by the new size.
  std::optional<std::array<double, 9>> transform = {};
};

/// Writes a clip of `u8` or `u16` frames. A thread encodes behind the caller. The file appears,
/// whole, on `finish`; without that call nothing is left. `-` is standard output.
class VideoWriter {
 public:
  VideoWriter(const std::filesystem::path& path, const Format& format,
              const VideoWriteOptions& options = {});
  VideoWriter(VideoWriter&& other) noexcept;
  VideoWriter& operator=(VideoWriter&& other) noexcept;
  ~VideoWriter();

  /// Appends each frame of `image`, at the constant rate, from the time of the source's first
  /// frame. It may lie in device memory.
  void write(const ConstView& image);
  /// Appends one frame, with the times that `read` gave. If the source's first frames were left
  /// out, the clip starts at the first one written.
  void write(const ConstView& image, double time, double duration = 0);
  void finish();

  /// What had to give way so far, such as alpha or the sound's codec, as sentences for the user.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The extensions that `VideoWriter` takes, in lower case and with no dot.
std::vector<std::string> video_extensions();

/// A window on the screen. Use one at a time, from one thread.
class VideoWindow {
 public:
  /// What `key` gives for Escape, and when the window is closed.
  static constexpr char kEscape = 27;

  /// The size is reduced to fit the screen, and the user may change it.
  VideoWindow(const std::string& title, int width, int height);
  VideoWindow(VideoWindow&& other) noexcept;
  VideoWindow& operator=(VideoWindow&& other) noexcept;
  ~VideoWindow();

  [[nodiscard]] int width() const;
  [[nodiscard]] int height() const;

  /// Shows a frame of any format that pipelines take, scaled to fit.
  void show(const ConstView& image);
  /// The next key that was pressed, in lower-case ASCII. Never waits. Call it often: it also keeps
  /// the window responsive.
  std::optional<char> key();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct CameraInfo {
  struct Mode {
    std::int64_t width = 0;
    std::int64_t height = 0;
    double fps = 0;        ///< 0 if the camera does not say.
    std::string encoding;  ///< As in `YUYV` or `MJPG`.
  };

  std::string path;  ///< What `VideoReader::live` takes.
  bool usable = false;
  std::string description;  ///< Its name; if it is not usable, why.
  std::vector<Mode> modes;
};

/// The V4L2 cameras. Starts none of them, and does not load FFmpeg.
std::vector<CameraInfo> cameras();

}  // namespace pixfuse
