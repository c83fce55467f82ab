// What a file format provides. To add one, write its decoder and encoder, declare them here, and
// list them in probe.cpp and containers.cpp.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/fail.hpp"
#include "io/jpeg/baseline.hpp"
#include "io/metadata/native.hpp"
#include "io/stream.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

static_assert(std::endian::native == std::endian::little, "the codecs swap bytes on this basis");

inline constexpr int kUpright = 1;

/// A page as it is stored.
struct Header {
  Format format;
  Metadata metadata = {};
  int orientation = kUpright;      ///< As in EXIF.
  std::int64_t scratch_bytes = 0;  ///< What decoding takes, besides the image.
  bool has_indices = false;        ///< Whether its samples are read as indices into a palette.
  /// Whether they are the colours of a palette, two of whose entries may be alike.
  bool may_hide_indices = false;
};

/// Reads one file. Nothing that grows with a header's claims is allocated before `decode`.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Of the whole file. The pages of several series are plain ones.
  [[nodiscard]] virtual Stack stack() const { return {}; }
  [[nodiscard]] virtual std::vector<Series> series() const { return {{stack()}}; }
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }

  /// Makes that page the one that the calls below are about. Pages count from the first of
  /// `ReadOptions::series`.
  virtual Header select(std::int64_t page) = 0;

  /// Adds all else that the file says about the page, and how that is stored. Whatever it can
  /// neither give nor do without is named as a loss.
  virtual void read_extras(Metadata& metadata, Native& native) = 0;

  /// Where the file of this format that starts there ends, if another one can follow it.
  virtual std::optional<std::int64_t> end_of_file(std::int64_t /*start*/) { return std::nullopt; }

  /// Throws if the file is too short for the page. It is called once the page is within the limits.
  virtual void check_length() {}

  /// How many more images of the page's size decoding takes.
  [[nodiscard]] virtual int scratch_images() const { return 0; }

  /// Has the page shrunk while it is decoded, to no less than `least`. Returns the size it gets.
  virtual std::optional<Size> shrink(Size /*least*/) { return std::nullopt; }

  /// Fills one packed frame of host memory. The page must be selected anew before the next call.
  virtual void decode(const View& stored) = 0;

  /// How the page is coded, if a GPU may decode it. `decode` can still follow.
  virtual std::optional<BaselineJpeg> baseline() { return std::nullopt; }

  /// Whether it has `decode_turned`, which needs no second image to turn one upright.
  [[nodiscard]] virtual bool turns() const { return false; }
  virtual void decode_turned(const View& /*upright*/, int /*orientation*/) {}
};

/// Writes one file. Its pages come in host memory, as RGB, and in a form that the container holds.
class Encoder {
 public:
  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  /// `native` is empty, or of this format.
  virtual void add(const ConstView& page, const Metadata& metadata, const Native& native) = 0;
  /// Another series follows. Here and below, `stack` agrees with the number of pages that were
  /// added to the one that ends.
  virtual void end_series(const Stack& /*stack*/) {
    fail(Category::unsupported,
         "this format holds one series; pick one with --series (series), or use .tif");
  }
  virtual void finish(const Stack& /*stack*/) {}
};

inline void add_once(std::vector<std::string>& texts, std::string text) {
  if (std::ranges::find(texts, text) == texts.end()) texts.push_back(std::move(text));
}

/// What writing has to tell the user. Each text comes once.
struct Remarks {
  template <class... Parts>
  void note(const Parts&... parts) {
    add_once(notes, concat(parts...));
  }
  void note_wider(int bits_before, int bits) {
    note("the result no longer fits ", bits_before, bits_before == 1 ? " bit" : " bits",
         " a sample, so it was stored with ", bits);
  }
  /// Names content that the file does not hold, though its source did.
  template <class... Parts>
  void lose(const Parts&... parts) {
    add_once(losses, concat(parts...));
  }

  std::vector<std::string> notes;
  std::vector<std::string> losses;
};

/// What an encoder works with. All of it outlives the encoder.
struct Output {
  Sink& sink;
  const WriteOptions& options;
  const Stack& stack;  ///< As the caller announced it.
  std::string_view extension;
  Remarks& remarks;
};

using OpenDecoder = std::unique_ptr<Decoder>(Source& source, const ReadOptions& options);
using OpenEncoder = std::unique_ptr<Encoder>(const Output& output);

OpenDecoder jpeg_decoder, png_decoder, tiff_decoder, webp_decoder, bmp_decoder, pnm_decoder,
    npy_decoder;
OpenEncoder jpeg_encoder, png_encoder, tiff_encoder, webp_encoder, bmp_encoder, pnm_encoder,
    npy_encoder;

/// Throws unless the frames that a header claims are possible, and within the limits.
void check_header(const Format& format, const ReadOptions& options);

/// Throws unless `what`, which is read into memory in one piece, is within the limit.
void check_held_whole(std::string_view what, std::int64_t bytes, std::int64_t max_memory);

/// Throws unless the order and the lengths of the axes are possible.
void check_stack(const Stack& stack);

/// Whether a file's name promises OME-XML, as `x.ome.tif` does.
bool names_ome(std::string_view path);

/// Takes samples between big-endian and the machine's byte order.
void swap_bytes(std::span<std::byte> bytes, int sample_size);

/// The channels that are not alpha.
constexpr int colours_of(const Format& format) { return format.channels - (format.alpha ? 1 : 0); }

/// Whether an ICC profile is for such an image: a gray one for gray, and an RGB one for RGB.
bool profile_suits(std::span<const std::byte> profile, const Format& format);

/// The resolution of so many pixels to a unit of that many inches, unless it is absurd.
std::optional<Resolution> resolution_of(double x, double y, double inches_per_unit = 1);

inline constexpr double kInchesPerMetre = 1 / 0.0254;

/// PNG and BMP count whole pixels to the metre. 11,811 comes back as 300 to the inch, exactly.
std::optional<Resolution> resolution_per_metre(std::uint32_t x, std::uint32_t y);
std::uint32_t per_metre(double per_inch);

/// The red, green, blue and alpha of a `u8` pixel of gray or RGB.
inline std::array<std::uint8_t, 4> rgba_of(const std::byte* pixel, const Format& format) {
  const auto at = [&](int channel) { return std::to_integer<std::uint8_t>(pixel[channel]); };
  const int step = colours_of(format) == 3 ? 1 : 0;
  return {at(0), at(step), at(2 * step),
          format.alpha ? at(format.channels - 1) : std::uint8_t{255}};
}

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::vector<std::byte> copy_bytes(const void* data, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(data);
  return {first, first + size};
}

inline std::vector<std::byte> copy_bytes(std::string_view text) {
  return copy_bytes(text.data(), text.size());
}

}  // namespace pixfuse::io
