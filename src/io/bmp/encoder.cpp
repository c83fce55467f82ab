// Writing BMP: gray through a palette, colour at 24 bits, and alpha at 32.
#include "io/bmp/headers.hpp"
#include "io/bmp/source_form.hpp"
#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/rows.hpp"

namespace pixfuse::io {
namespace {

using namespace bmp;

/// All that comes before the pixels. The oldest header that will do is the most widely read.
std::string headers(const Format& format, int depth, const Metadata& metadata,
                    const Native& native) {
  const bool has_profile = !metadata.profile.empty();
  const Block* calibration = has_profile ? nullptr : native.find("calibration");
  const std::int64_t version =
      format.alpha || has_profile || calibration ? kProfileHeader : kInfoHeader;
  std::string bytes = "BM" + std::string(kFileHeaderBytes + version - 2, '\0');
  const std::int64_t colours = depth <= 8 ? 1 << depth : 0;
  for (std::int64_t i = 0; i < colours; ++i)
    bytes += little_endian(255 * i / (colours - 1) * 0x010101, 4);

  const std::int64_t pixel_bytes = format.height * row_bytes(format.width, depth);
  const std::int64_t end = std::ssize(bytes) + pixel_bytes;
  check_bmp_size(end + std::ssize(metadata.profile));
  const auto set = [&](unsigned at, std::uint64_t value, int size = 4) {
    bytes.replace(at, size, little_endian(value, size));
  };
  set(kFileSize, end + metadata.profile.size());
  set(kPixelsAt, bytes.size());
  set(kHeaderSize, version);
  set(kWidth, format.width);
  set(kHeight, format.height);
  set(kPlanes, 1, 2);
  set(kDepth, depth, 2);
  set(kMethod, format.alpha ? kMasked : kPlain);
  set(kPixelBytes, pixel_bytes);
  set(kPerMetre, per_metre(metadata.resolution.value_or(Resolution()).x));
  set(kPerMetre + 4, per_metre(metadata.resolution.value_or(Resolution()).y));
  set(kColoursUsed, colours);
  if (version == kInfoHeader) return bytes;

  constexpr std::uint32_t kPerceptual = 4;
  constexpr std::array kBgraMasks{0xFF0000U, 0xFF00U, 0xFFU, 0xFF000000U};
  for (unsigned c = 0; format.alpha && c < 4; ++c) set(kMasks + 4 * c, kBgraMasks[c]);
  set(kColourSpace, has_profile ? kEmbeddedProfile : kSrgb);
  if (calibration && calibration->data.size() == kIntent - kColourSpace)
    bytes.replace(kColourSpace, calibration->data.size(), calibration->data);
  set(kIntent, kPerceptual);
  set(kProfileAt, has_profile ? end - kFileHeaderBytes : 0);
  set(kProfileBytes, metadata.profile.size());
  return bytes;
}

void to_bgr(RowsIn from, const Format format, std::int64_t rows, RowsOut to) {
  for_each_place(format.width, rows, [=](std::int64_t x, std::int64_t y) {
    const auto [r, g, b, a] = rgba_of(from[y] + x * format.channels, format);
    std::byte* pixel = to[y] + x * (format.alpha ? 4 : 3);
    for (const std::uint8_t sample : {b, g, r}) *pixel++ = std::byte{sample};
    if (format.alpha) *pixel = std::byte{a};
  });
}

class BmpEncoder final : public Encoder {
 public:
  explicit BmpEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    if (write_bmp_as_source(page, metadata, native, output_)) return;
    const Format& format = page.format();
    const int depth = output_.options.bits == 1 ? 1 : (format.alpha ? 32 : 8 * format.channels);
    output_.sink.write(headers(format, depth, metadata, native));
    const std::int64_t pitch = row_bytes(format.width, depth);
    const std::int64_t band = rows_in_band(pitch, format.height);
    std::vector<std::byte> stored(band * pitch);
    const RowsOut to{stored.data(), pitch};
    for_each_band(format.height, band, [&](std::int64_t done, std::int64_t rows) {
      const RowsIn from{page.row(format.height - 1 - done), -page.pitch()};  // bottom up
      if (depth == 1) pack_bits(from, std::byte{255}, format.width, rows, to);
      if (depth == 8) pack_rows(from, {}, format.width, rows, to);
      if (depth > 8) to_bgr(from, format, rows, to);
      output_.sink.write(stored.data(), rows * pitch);
    });
    output_.sink.write(as_text(metadata.profile));
  }

 private:
  Output output_;
};

}  // namespace

std::unique_ptr<Encoder> bmp_encoder(const Output& output) {
  return std::make_unique<BmpEncoder>(output);
}

}  // namespace pixfuse::io
