// All that the library knows of the module that holds FFmpeg and SDL. The module links nothing of
// pixfuse, and reports failures as `Error`, which is inline.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pixfuse/memory.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

/// Raise it with any change to this header, `codec.hpp` or `picture.hpp`.
inline constexpr int kModuleVersion = 9;

struct DecodeRequest {
  enum class Kind { file, camera, stream };

  Kind kind = Kind::file;
  std::string name = {};  ///< A device or an address. Of a file, it only hints at the container.
  std::shared_ptr<Input> input = {};  ///< Of a file.
  /// Gives another `input`, at its start. Without it, no frame is skipped.
  std::function<std::shared_ptr<Input>()> reopen = {};
  std::int64_t max_pixels = kDefaultMaxPixels;
  std::int64_t max_memory = kUnlimitedMemory;
  /// Throws if decoding such frames would take more than that. Null if nothing is too much.
  void (*check_memory)(const Format& frame, std::int64_t max_memory) = nullptr;
  /// Throws if libjpeg finds a JPEG damaged. It notices more than FFmpeg does. May be null.
  void (*check_jpeg)(std::span<const std::byte> file) = nullptr;
  bool tolerates_loss = false;  ///< Whether frames may be missing or partly made up.
  int threads = 0;              ///< 0 leaves it to the codec.
  double timeout = 0;

  // A camera's mode; 0 and empty leave it as it is.
  std::int64_t width = 0;
  std::int64_t height = 0;
  double fps = 0;
  std::string encoding = {};  ///< By FFmpeg's name.
};

enum class Purpose {
  new_file,
  replacement,  ///< It takes its source's place, so it keeps that file's codec and metadata.
  recording,    ///< It cannot be made again, so what has been written plays even with no `finish`.
};

/// An XMP packet with only what holds for a result.
struct CleanXmp {
  std::string packet;  ///< Empty if nothing does.
  std::vector<std::string> losses;
  bool has_location = false;
};

/// Finds what must not leak from a clip's metadata. The library lends it to the module.
class Inspector {
 public:
  [[nodiscard]] virtual bool holds_picture(std::string_view bytes) const = 0;
  /// For a tag such as `location-eng`, `RECORDING_LOCATION` or `GPSLatitude`.
  [[nodiscard]] virtual bool names_location(std::string_view key) const = 0;
  /// For text with coordinates, such as a drone's subtitle.
  [[nodiscard]] virtual bool states_location(std::string_view text) const = 0;
  [[nodiscard]] virtual CleanXmp clean_xmp(std::string packet, const Format& result,
                                           bool strip_gps) const = 0;

 protected:
  ~Inspector() = default;
};

struct EncodeRequest {
  /// With none, the encoder takes no picture, and serves only to tell its `losses`.
  std::FILE* file = nullptr;
  Purpose purpose = Purpose::new_file;
  std::string extension = {};
  Format image = {};  ///< Gray, RGB or RGBA.
  Traits traits = {};
  std::vector<std::pair<std::string, std::string>> settings = {};
  int threads = 0;         ///< 0 leaves it to the codec.
  bool live = false;       ///< Whether frames are lost if the encoder is slow.
  bool cut_start = false;  ///< Whether the first picture's time becomes 0.

  /// Opens the file that the pictures come from, at its start. The rest applies only if it is set.
  std::function<std::shared_ptr<Input>()> source = {};
  std::string source_hint = {};  ///< As `DecodeRequest::name`.
  bool sound = false;            ///< Whether its sound is copied.
  bool keep_all = false;         ///< Whether its metadata and its other tracks are.
  bool strip_gps = false;
  bool own_times = false;  ///< Whether the pictures keep its pace,
  bool whole = false;      ///< and also its start and its end.
  const Inspector* inspector = nullptr;

  /// The last value that is given for it.
  [[nodiscard]] std::optional<std::string> setting(std::string_view name) const {
    std::optional<std::string> last;
    for (const auto& [key, value] : settings) {
      if (key == name) last = value;
    }
    return last;
  }
};

class Screen {
 public:
  virtual ~Screen() = default;

  [[nodiscard]] virtual std::array<int, 2> size() const = 0;
  /// Takes packed RGB of 8 bits.
  virtual void show(const Picture& picture) = 0;
  virtual std::optional<char> key() = 0;
};

class Module {
 public:
  [[nodiscard]] virtual std::unique_ptr<Decoder> decoder(const DecodeRequest& request) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Encoder> encoder(const EncodeRequest& request) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Screen> screen(const std::string& title, int width,
                                                       int height) const = 0;

 protected:
  ~Module() = default;
};

/// Loads it on first use. If that fails, the error says what `purpose` needs installed.
const Module& load_module(std::string_view purpose);

}  // namespace pixfuse::video

/// The module's only symbol. Null if it was built for another version.
extern "C" [[gnu::visibility("default")]] const pixfuse::video::Module* pixfuse_video_module(
    int version);
