#include "io/webp/extras.hpp"

#include <cmath>

#include "io/metadata/edits.hpp"
#include "io/webp/chunks.hpp"

namespace pixfuse::io {
namespace {

/// VP8's arithmetic decoder (RFC 6386, section 7), for the header's bits, whose odds are even.
class HeaderBits {
 public:
  explicit HeaderBits(std::string_view data) : data_(data) {
    for (int i = 0; i < 8; ++i) shift();
  }

  int number(int bits) {
    int value = 0;
    while (bits-- > 0) {
      const unsigned split = 1 + (range_ - 1) / 2;
      const bool is_set = value_ >= split;
      value = 2 * value + (is_set ? 1 : 0);
      value_ -= is_set ? split : 0;
      for (range_ = is_set ? range_ - split : split; range_ < 128; range_ *= 2) shift();
    }
    return value;
  }
  bool flag() { return number(1) != 0; }
  /// A flag, and if that is set, a magnitude and a sign.
  int optional(int bits) {
    const int magnitude = flag() ? number(bits + 1) : 0;
    return magnitude % 2 == 0 ? magnitude / 2 : -(magnitude / 2);
  }

 private:
  void shift() {
    const unsigned byte = bit_ / 8 < data_.size() ? static_cast<unsigned char>(data_[bit_ / 8]) : 0;
    value_ = 2 * value_ + (byte >> (7 - bit_++ % 8) & 1);
  }

  std::string_view data_;
  std::size_t bit_ = 0;
  unsigned value_ = 0;
  unsigned range_ = 255;
};

/// A frame's quantiser, from 0 (finest) to 127: the mean of its segments'. See RFC 6386, 19.2.
double quantiser_of(std::string_view frame) {
  constexpr std::size_t kPlainBytes = 10;
  HeaderBits bits(skip(frame, kPlainBytes));
  bits.number(2);  // colour space, clamping
  bool is_absolute = false;
  double segments = 0;
  if (bits.flag()) {
    const bool has_map = bits.flag();
    if (bits.flag()) {
      is_absolute = bits.flag();
      for (int i = 0; i < 4; ++i) segments += bits.optional(7) / 4.0;
      for (int i = 0; i < 4; ++i) bits.optional(6);  // loop filter
    }
    for (int i = 0; has_map && i < 3; ++i) bits.number(bits.flag() ? 8 : 0);
  }
  bits.number(10);  // loop filter
  if (const bool adjusts_filter = bits.flag(); adjusts_filter && bits.flag()) {
    for (int i = 0; i < 8; ++i) bits.optional(6);
  }
  bits.number(2);  // partitions
  return std::clamp(segments + (is_absolute ? 0 : bits.number(7)), 0.0, 127.0);
}

/// Undoes libwebp's curve from quality to quantiser.
int quality_of(std::string_view frame) {
  const double linear = std::pow(1 - quantiser_of(frame) / 127, 3);
  return std::max(
      static_cast<int>(std::ceil(100 * (linear < 0.5 ? 1.5 * linear : (linear + 1) / 2))), 1);
}

}  // namespace

void read_webp_extras(std::string_view file, Metadata& metadata, Native& native) {
  // Each frame is written whole, with what shows of the others, so the best of them counts.
  int quality = 0;
  const auto add_pixels = [&](std::string_view name, std::string_view data) {
    if (name == "VP8L") native.storage.emplace("lossless", "1");
    if (name == "VP8 ") quality = std::max(quality, quality_of(data));
    return is_among(name, {"VP8L", "VP8 ", "ALPH"});
  };
  metadata.exif.clear();
  for_chunks(riff_chunks(file), [&](std::string_view name, std::string_view data) {
    if (name == "VP8X") native.storage.emplace("extended", "1");
    if (name == "ANMF") {
      for_chunks(skip(data, kFrameHeadBytes), [&](std::string_view inner, std::string_view pixels) {
        if (!add_pixels(inner, pixels)) native.lose("a chunk within a frame");
      });
    } else if (name == "ANIM") {
      native.storage.emplace("background", data.substr(0, 4));
    } else if (name == "EXIF" || name == "XMP ") {
      add_block(metadata, native, name == "EXIF" ? Block::Kind::exif : Block::Kind::xmp,
                std::string(name), std::string(data));
    } else if (name == "PSAI") {
      native.add({.name = "PSAI", .data = std::string(data), .kind = Block::Kind::photoshop});
    } else if (name == "C2PA") {
      native.lose("content credentials (C2PA)");
    } else if (!add_pixels(name, data) && !is_among(name, {"VP8X", "ICCP"})) {
      native.add_unknown({std::string(name), std::string(data)}, data, "a chunk of unknown kind");
    }
  });
  native.storage.emplace("quality", concat(quality));
  Window window(file);
  native.lose_trailer(window, static_cast<std::int64_t>(riff_end(file)));
}

}  // namespace pixfuse::io
