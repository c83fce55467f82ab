// ICC profiles, through Little CMS: making them for files that name their colours another way, and
// converting through them to sRGB.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/view.hpp"

namespace pixfuse::io {

/// CIE x and y of white, red, green and blue.
using Chromaticities = std::array<double, 8>;
inline constexpr Chromaticities kSrgbChromaticities{0.3127, 0.329, 0.64, 0.33,
                                                    0.3,    0.6,   0.15, 0.06};

/// From a sample to linear light, both from 0 to 1: a power, or any function.
struct ToneCurve {
  double gamma = 1;
  std::function<double(double)> function = {};
};

/// A profile for RGB, or for gray if there are no chromaticities. Empty if they are impossible.
/// `origin` is kept in a private tag, which viewers pass over.
std::vector<std::byte> make_profile(const char* name,
                                    const std::optional<Chromaticities>& chromaticities,
                                    const ToneCurve& curve, std::string_view origin = {});

/// What `make_profile` was given; empty for any other profile.
std::string origin_of_profile(std::span<const std::byte> profile);

/// What it calls itself; empty if it is damaged.
std::string name_of_profile(std::span<const std::byte> profile);

std::vector<std::byte> adobe_rgb_profile();

class CmsContext;

/// Converts rows of gray, RGB or CMYK to sRGB.
class ToSrgb {
 public:
  struct Source {
    Type type = Type::u8;  ///< `u8` or `u16`, which the result has too.
    bool is_cmyk = false;
    bool is_inverted = false;  ///< Whether 0 is full ink, as in JPEG.
    bool has_alpha = false;    ///< It is copied.
    bool is_gray = false;
  };

  /// Nothing if the profile is damaged, or is for other samples.
  static std::optional<ToSrgb> through(std::span<const std::byte> profile, const Source& source);

  /// The two must not overlap.
  void convert(const std::byte* from, std::int64_t pixels, std::byte* to) const;

 private:
  ToSrgb(std::shared_ptr<CmsContext> context, void* transform);

  std::shared_ptr<CmsContext> context_;
  std::unique_ptr<void, void (*)(void*)> transform_;
};

/// Whether the profile of RGB moves no colour by more than its own rounding does.
bool is_like_srgb(std::span<const std::byte> profile);

}  // namespace pixfuse::io
