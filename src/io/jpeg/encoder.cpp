// Writing JPEG, through libjpeg-turbo.
#include <algorithm>
#include <cmath>

#include "io/codec.hpp"
#include "io/jpeg/session.hpp"

namespace pixfuse::io {
namespace {

constexpr int kDefaultQuality = 95;
constexpr std::size_t kMaxMarkerBytes = 65'533;
constexpr std::size_t kMaxProfileBytes = 255 * (kMaxMarkerBytes - 14);

void set_subsampling(jpeg_compress_struct& jpeg, Subsampling subsampling) {
  if (jpeg.num_components == 1 || subsampling == Subsampling::automatic) return;
  jpeg.comp_info[0].h_samp_factor = subsampling == Subsampling::yuv444 ? 1 : 2;
  jpeg.comp_info[0].v_samp_factor = subsampling == Subsampling::yuv420 ? 2 : 1;
}

/// JFIF has whole numbers up to 65,535, to the inch or the centimetre. Beyond that it says nothing.
void set_resolution(jpeg_compress_struct& jpeg, Resolution resolution) {
  for (const int unit : {1, 2}) {
    const double inches = unit == 1 ? 1 : kInchesPerMetre / 100;
    const double x = std::round(resolution.x * inches);
    const double y = std::round(resolution.y * inches);
    if (std::min(x, y) < 1 || std::max(x, y) > UINT16_MAX) continue;
    jpeg.density_unit = static_cast<UINT8>(unit);
    jpeg.X_density = static_cast<UINT16>(x);
    jpeg.Y_density = static_cast<UINT16>(y);
    return;
  }
}

const JOCTET* octets(const void* bytes) { return static_cast<const JOCTET*>(bytes); }

class JpegEncoder final : public Encoder {
 public:
  explicit JpegEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata) override {
    const std::string exif = concat(kExifPrefix, as_text(metadata.exif));
    if (exif.size() > kMaxMarkerBytes || metadata.profile.size() > kMaxProfileBytes) {
      fail(Category::unsupported, "the EXIF data or the profile is too large for JPEG; use .png");
    }
    const Format& format = page.format();
    JpegSession<jpeg_compress_struct> session("cannot encode a JPEG", output_.sink.file());
    auto& jpeg = session.state;
    session.trap.run([&] {
      jpeg_create_compress(&jpeg);
      jpeg_stdio_dest(&jpeg, output_.sink.file());
      jpeg.image_width = static_cast<JDIMENSION>(format.width);
      jpeg.image_height = static_cast<JDIMENSION>(format.height);
      jpeg.input_components = format.channels;
      jpeg.in_color_space = format.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
      jpeg_set_defaults(&jpeg);
      jpeg_set_quality(&jpeg, output_.options.quality.value_or(kDefaultQuality), TRUE);
      set_subsampling(jpeg, output_.options.subsampling);
      if (metadata.resolution) set_resolution(jpeg, *metadata.resolution);
      jpeg_start_compress(&jpeg, TRUE);
      if (!metadata.exif.empty())
        jpeg_write_marker(&jpeg, kExifMarker, octets(exif.data()), exif.size());
      if (!metadata.profile.empty())
        jpeg_write_icc_profile(&jpeg, octets(metadata.profile.data()), metadata.profile.size());
      while (jpeg.next_scanline < jpeg.image_height) {
        auto* row = const_cast<JSAMPROW>(octets(page.row(jpeg.next_scanline)));
        jpeg_write_scanlines(&jpeg, &row, 1);
      }
      jpeg_finish_compress(&jpeg);
    });
  }

 private:
  Output output_;
};

}  // namespace

std::unique_ptr<Encoder> jpeg_encoder(const Output& output) {
  return std::make_unique<JpegEncoder>(output);
}

}  // namespace pixfuse::io
