// From the colours that a TIFF stores to gray or RGB.
#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/colour/profiles.hpp"
#include "io/colour/srgb.hpp"
#include "io/ink.hpp"
#include "io/tiff/page.hpp"

namespace pixfuse::io {
namespace {

using Colours = TiffLayout::Colours;

template <class Sample>
std::span<Sample> samples_of(const View& image) {
  return {reinterpret_cast<Sample*>(image.data()), image.format().frame_bytes() / sizeof(Sample)};
}

/// Fewer than 8 bits have been stretched, while 9 to 15 keep their values.
template <class Sample>
Sample white_of(const TiffLayout& layout) {
  if constexpr (std::is_floating_point_v<Sample>) return 1;
  return static_cast<Sample>(sizeof(Sample) == 1 ? 255 : (1 << std::min(layout.code.bits, 16)) - 1);
}

template <class Index>
void look_up(const TiffFile& file, const TiffLayout& layout, const Index* from, const View& image) {
  std::array<std::uint16_t*, 3> maps{};
  if (TIFFGetField(file.get(), TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) == 0) {
    fail(Category::file, "cannot decode the TIFF: it has no palette");
  }
  // Some old programs wrote levels of 8 bits, rather than of 16.
  const bool is_deep = std::ranges::any_of(maps, [&](const std::uint16_t* map) {
    return *std::max_element(map, map + (1 << layout.code.bits)) > 255;
  });
  const std::span to = samples_of<std::uint8_t>(image);
  for (std::size_t i = 0; i < to.size(); i += image.format().channels, from += layout.samples) {
    for (int c = 0; c < 3; ++c) to[i + c] = maps[c][*from] >> (is_deep ? 8 : 0);
    if (layout.samples > 1) to[i + 3] = from[1] * 255 / ((1 << layout.code.bits) - 1);
  }
}

/// TIFF's own Lab has a and b signed. ICC's adds 128 to them, and ends L at 255 times 256.
template <class Sample>
void convert_lab(const TiffFile& file, const Sample* from, const View& image) {
  constexpr float kWhite = std::numeric_limits<Sample>::max();
  constexpr float kUnit = (kWhite + 1) / 256;
  const bool is_icc = file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_ICCLAB;
  const float lightest = is_icc ? 255 * kUnit : kWhite;
  const auto chroma = [&](Sample sample) {
    return is_icc ? sample / kUnit - 128 : static_cast<std::make_signed_t<Sample>>(sample) / kUnit;
  };
  const std::span to = samples_of<Sample>(image);
  const int channels = image.format().channels;
  for (std::size_t i = 0; i < to.size(); i += channels) {
    const std::array rgb =
        lab_to_srgb(100 * from[i] / lightest, chroma(from[i + 1]), chroma(from[i + 2]));
    for (int c = 0; c < 3; ++c) to[i + c] = static_cast<Sample>(std::lround(rgb[c] * kWhite));
    if (channels == 4) to[i + 3] = from[i + 3];
  }
}

/// Returns false if the page has no profile for its inks.
bool convert_inks_by_profile(const TiffFile& file, const std::byte* inks, const View& image) {
  const Format& format = image.format();
  const std::optional<ToSrgb> to_srgb =
      ToSrgb::through(file.bytes_of_tag(TIFFTAG_ICCPROFILE),
                      {.type = format.type, .is_cmyk = true, .has_alpha = format.channels == 4});
  if (to_srgb) to_srgb->convert(inks, format.width * format.height, image.data());
  return to_srgb.has_value();
}

template <class Sample>
void convert_whole(const TiffFile& file, const TiffLayout& layout, const Sample* from,
                   const View& image) {
  if (layout.colours == Colours::palette) return look_up(file, layout, from, image);
  if (layout.colours == Colours::lab) return convert_lab(file, from, image);
  if (layout.colours == Colours::as_stored || layout.colours == Colours::indices) return;
  if (layout.colours == Colours::inks &&
      convert_inks_by_profile(file, reinterpret_cast<const std::byte*>(from), image))
    return;
  const std::span to = samples_of<Sample>(image);
  const Format& format = image.format();
  const auto light = [white = white_of<Sample>(layout)](Sample ink) {
    return static_cast<Sample>(white - ink);
  };
  for (std::size_t i = 0; i < to.size(); i += format.channels, from += layout.samples) {
    if (layout.colours == Colours::inverted) {
      for (int c = 0; c < colours_of(format); ++c) to[i + c] = light(from[c]);
      continue;
    }
    for (int c = 0; c < 3; ++c) to[i + c] = light_through(light(from[c]), light(from[3]));
    if (format.channels == 4) to[i + 3] = from[4];
  }
}

template <class Sample>
void divide_by_alpha(const TiffLayout& layout, const View& image) {
  const std::span samples = samples_of<Sample>(image);
  const int last = image.format().channels - 1;
  const auto white = white_of<Sample>(layout);
  for (std::size_t i = 0; i < samples.size(); i += last + 1) {
    const Sample alpha = samples[i + last];
    for (int c = 0; c < last && alpha > 0; ++c) {
      if constexpr (std::is_floating_point_v<Sample>) {
        samples[i + c] /= alpha;
      } else {
        samples[i + c] =
            std::min<std::uint32_t>(std::uint32_t{samples[i + c]} * white / alpha, white);
      }
    }
  }
}

/// Colours of 9 to 15 bits keep their values, but alpha always has its type's full range.
void stretch_alpha(const TiffLayout& layout, const View& image) {
  const std::span samples = samples_of<std::uint16_t>(image);
  const std::uint32_t opaque = white_of<std::uint16_t>(layout);
  const int channels = image.format().channels;
  for (std::size_t i = channels - 1; i < samples.size(); i += channels)
    samples[i] = (samples[i] * 65'535U + opaque / 2) / opaque;
}

}  // namespace

void convert_tiff_colours(const TiffFile& file, const TiffLayout& layout, const std::byte* samples,
                          const View& image) {
  if (layout.code.type() == Type::u8)
    convert_whole(file, layout, reinterpret_cast<const std::uint8_t*>(samples), image);
  if (layout.code.type() == Type::u16)
    convert_whole(file, layout, reinterpret_cast<const std::uint16_t*>(samples), image);
  const Format& format = image.format();
  if (layout.premultiplied) {
    if (format.type == Type::u8) divide_by_alpha<std::uint8_t>(layout, image);
    if (format.type == Type::u16) divide_by_alpha<std::uint16_t>(layout, image);
    if (layout.code.kind == SampleCode::Kind::real) divide_by_alpha<float>(layout, image);
  }
  if (format.alpha && format.type == Type::u16 && layout.code.bits < 16)
    stretch_alpha(layout, image);
}

void read_tiff_as_rgb(TiffFile& file, const View& image) {
  const Format& format = image.format();
  const Memory rgba = allocate_host(4 * format.width * format.height);
  // The rows must stay as they are stored. libtiff would turn them, and knows only four ways.
  file.set_tag(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  file.decode([&] {
    return TIFFReadRGBAImageOriented(file.get(), format.width, format.height,
                                     reinterpret_cast<std::uint32_t*>(rgba.get()),
                                     ORIENTATION_TOPLEFT, 1) != 0;
  });
  for (std::int64_t i = 0; i < format.width * format.height; ++i)
    std::copy_n(rgba.get() + 4 * i, 3, image.data() + 3 * i);
}

}  // namespace pixfuse::io
