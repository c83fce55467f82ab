// What gives and takes pictures, whether it is built in or lies in the module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "video/picture.hpp"

namespace pixfuse::video {

struct Ratio {
  int numerator = 0;
  int denominator = 1;

  [[nodiscard]] double value() const { return static_cast<double>(numerator) / denominator; }
};

/// What makes a stored picture upright: a mirroring of left and right, and then the turns.
struct Orientation {
  bool mirrored = false;
  int quarter_turns = 0;  ///< Clockwise, 0 to 3.

  bool operator==(const Orientation&) const = default;
};

/// By the numbers of ITU-T H.273, in which 2 means that it is not stated.
struct ColourTags {
  int primaries = 2;
  int transfer = 2;
  int matrix = 2;
  bool full_range = false;
  int chroma_site = 0;  ///< 0 if it is not stated, else H.273's number plus 1.
};

/// The matrix that players take for a clip that names none: BT.709 for HD, and else BT.601.
constexpr bool implies_bt709(std::int64_t width, std::int64_t height) {
  return width >= 1280 || height > 576;
}

/// An interlaced frame has two fields, its even rows and its odd ones, filmed one after the other.
enum class Fields {
  progressive,
  top_first,
  bottom_first,
  mixed,  ///< It was interlaced, but its rows have been scaled or turned.
};

inline constexpr const char* kMixedFields = "its interlacing, since its rows are scaled or turned";

/// What holds for all pictures of a source, and passes on to a clip that is made from them.
struct Traits {
  Ratio rate = {25, 1};
  Ratio tick = {1, 25};     ///< All times are multiples of it.
  Ratio pixel_aspect = {};  ///< 0 if it is not stated.
  Orientation orientation = {};
  Fields fields = Fields::progressive;
  /// Empty for RGB and gray that state none. If they do, the matrix is the one that suits them.
  std::optional<ColourTags> colours = {};
  std::optional<std::int64_t> frames = {};
  bool has_sound = false;
  bool has_subtitles = false;
  /// Whether pictures come at their own pace, rather than as fast as they are asked for.
  bool real_time = false;
};

/// The bytes of a file or a pipe.
class Input {
 public:
  virtual ~Input() = default;

  /// Gives 0 at the end, and after `cancel`.
  virtual std::int64_t read(std::span<std::byte> into) = 0;
  /// Empty for a pipe, which cannot `seek`.
  [[nodiscard]] virtual std::optional<std::int64_t> size() const = 0;
  virtual void seek(std::int64_t position) = 0;
  /// From any thread.
  virtual void cancel() = 0;
};

/// Fills all of `into`, unless the input ends first. Gives the bytes read.
inline std::int64_t read_fully(Input& input, std::span<std::byte> into) {
  std::int64_t done = 0;
  while (done < std::ssize(into)) {
    const std::int64_t count = input.read(into.subspan(done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

/// In seconds.
struct Timing {
  double time = 0;
  double duration = 0;
};

/// The first frames of a file, as far as they can be told without decoding.
class FrameList {
 public:
  [[nodiscard]] virtual std::int64_t size() const = 0;
  [[nodiscard]] virtual Timing timing(std::int64_t frame) const = 0;
  /// Whether the file is known to have no others.
  [[nodiscard]] virtual bool is_complete() const = 0;
  /// Reads a little further, which may list more. False if it can read no further.
  virtual bool extend() = 0;

 protected:
  ~FrameList() = default;
};

class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Complete once `next` has given a picture.
  [[nodiscard]] virtual Traits traits() const = 0;
  /// In the order of display, and all for images of one format. Empty at the end.
  virtual std::optional<Picture> next() = 0;
  /// Makes a `next` that waits on another thread end soon.
  virtual void cancel() {}

  // The rest is for files, once `next` has given a picture.

  /// Null if its frames can only be found by decoding them.
  virtual FrameList* list() { return nullptr; }
  /// Lets `next` leave out pictures before this listed one. If the list turns out to be wrong,
  /// `next` throws rather than give another picture in its place.
  virtual void skip_to(std::int64_t /*frame*/) {}
  /// A decoder at the start of the same file, with the same list, to replace this one.
  [[nodiscard]] virtual std::unique_ptr<Decoder> restarted() const { return nullptr; }
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Of the pictures that it takes.
  [[nodiscard]] virtual PictureFormat format() const = 0;
  virtual void write(const Picture& picture) = 0;
  /// `whole` says that the source has ended too, so that sound after the last picture is kept.
  virtual void finish(bool whole) = 0;
  /// The notes that have arisen since the last call.
  virtual std::vector<std::string> take_notes() = 0;

  /// What the source holds and the result will not, as noun phrases, if its metadata is kept.
  [[nodiscard]] virtual std::vector<std::string> losses() const = 0;
  [[nodiscard]] virtual bool has_location() const = 0;
  /// Whether it replaces a lossless clip, and the settings ask for nothing coarser.
  [[nodiscard]] virtual bool replaces_losslessly() const = 0;
};

}  // namespace pixfuse::video
