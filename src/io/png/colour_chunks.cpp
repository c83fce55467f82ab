#include "io/png/colour_chunks.hpp"

#include "io/big_endian.hpp"
#include "io/colour/profiles.hpp"
#include "io/colour/srgb.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// Of gAMA and cHRM.
constexpr double kChunkUnit = 100'000;
// Code points of ITU-T H.273. A chunk cICP holds the primaries, the transfer function, the matrix,
// and whether the range is full.
constexpr char kBt709Primaries = 1;
constexpr char kPqTransfer = 16;
constexpr char kHlgTransfer = 18;

Chromaticities chromaticities_of_code(int code) {
  switch (code) {
    case 4: return {0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08};   // NTSC of 1953
    case 5: return {0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06};  // PAL
    case 6:
    case 7: return {0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07};     // SMPTE C
    case 9: return {0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046};  // BT.2020
    case 11: return {0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06};      // DCI-P3
    case 12: return {0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06};     // Display P3
    default: return kSrgbChromaticities;
  }
}

/// For PQ and HLG, 1 is the reference white of BT.2408, and what is brighter will be clipped.
double light_by_code(int code, double level) {
  switch (code) {
    case 4: return std::pow(level, 2.2);
    case 5: return std::pow(level, 2.8);
    case 8: return level;
    case kPqTransfer: {
      const double root = std::pow(level, 1 / 78.84375);
      const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
      return std::pow(ratio, 16'384 / 2610.0) * 10'000 / 203;
    }
    case kHlgTransfer: {
      const double scene = level <= 0.5
                               ? level * level / 3
                               : (std::exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12;
      return std::pow(scene, 1.2) * 1000 / 203;
    }
    case 17: return std::pow(level, 2.6);
    default: return srgb_to_linear(level);  // as desktops show BT.709 and its kin
  }
}

}  // namespace

bool is_colour_chunk(std::string_view name, std::int64_t length) {
  return (is_among(name, {"gAMA", "cICP"}) && length == 4) || (name == "cHRM" && length == 32) ||
         (name == "sRGB" && length == 1);
}

bool states_hdr(const ColourChunks& chunks) {
  const auto codes = chunks.find("cICP");
  return codes != chunks.end() && is_among(codes->second[1], {kPqTransfer, kHlgTransfer});
}

std::vector<std::byte> profile_from_chunks(ColourChunks chunks, const Format& format) {
  const bool is_gray = colours_of(format) == 1;
  if (!is_gray && colours_of(format) != 3) return {};
  if (is_gray) chunks.erase("cHRM");
  Chromaticities chromaticities = kSrgbChromaticities;
  ToneCurve curve{.function = srgb_to_linear};
  if (chunks.contains("cICP")) {
    const std::string codes = chunks["cICP"];
    const bool is_srgb_curve = codes[1] == 13 && codes[3] != 0;
    if (is_srgb_curve && (is_gray || codes[0] == kBt709Primaries)) return {};
    chromaticities = chromaticities_of_code(codes[0]);
    curve.function = [codes](double level) {
      return light_by_code(codes[1],
                           codes[3] != 0 ? level : std::clamp((255 * level - 16) / 219, 0.0, 1.0));
    };
  } else {
    if (chunks.contains("sRGB")) return {};
    const auto number = [&](const char* name, std::size_t index, double otherwise) {
      return chunks.contains(name) ? big_endian_at(chunks[name], 4 * index) / kChunkUnit
                                   : otherwise;
    };
    for (std::size_t i = 0; i < chromaticities.size(); ++i)
      chromaticities[i] = number("cHRM", i, chromaticities[i]);
    const auto is_close = [](double a, double b) { return std::abs(a - b) < 0.005; };
    if (chromaticities[1] == 0) chromaticities = kSrgbChromaticities;  // no white is so
    // Writers state a gamma of 2.2 for sRGB.
    const double exponent = number("gAMA", 0, 0);
    if (exponent > 0.01 && exponent < 100 && !is_close(exponent, 1 / 2.2)) curve = {1 / exponent};
    if (curve.function && std::ranges::equal(chromaticities, kSrgbChromaticities, is_close))
      return {};
  }
  std::string origin;
  for (const auto& [name, data] : chunks) origin += name + big_endian(data.size(), 1) + data;
  return make_profile("From PNG's colour chunks",
                      is_gray ? std::nullopt : std::optional(chromaticities), curve, origin);
}

ColourChunks chunks_behind(std::span<const std::byte> profile) {
  ColourChunks chunks;
  const std::string origin = origin_of_profile(profile);
  for (std::string_view rest = origin; rest.size() > 5;) {
    const std::string_view data = rest.substr(5, big_endian_at(rest, 4, 1));
    if (is_colour_chunk(rest.substr(0, 4), std::ssize(data)))
      chunks.emplace(rest.substr(0, 4), data);
    rest = skip(rest, 5 + data.size());
  }
  return chunks;
}

}  // namespace pixfuse::io
