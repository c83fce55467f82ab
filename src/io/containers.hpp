// What each extension holds, and how an image is made to fit it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.hpp"
#include "io/codec.hpp"

namespace pixfuse::io {

namespace trait {

using Trait = unsigned;
// What it holds, beyond one page of 8-bit gray.
inline constexpr Trait kColour = 1U << 0;
inline constexpr Trait kAlpha = 1U << 1;
inline constexpr Trait kAnyChannels = 1U << 2;  ///< 2 or 4, of which none is alpha.
inline constexpr Trait kBilevel = 1U << 3;
inline constexpr Trait kDeep = 1U << 4;
inline constexpr Trait kFloat = 1U << 5;
inline constexpr Trait kArray = 1U << 6;  ///< Planar images, and `f16`.
inline constexpr Trait kPages = 1U << 7;
inline constexpr Trait kMixedPages = 1U << 8;
inline constexpr Trait kAnimation = 1U << 9;
inline constexpr Trait kProfile = 1U << 10;
inline constexpr Trait kExif = 1U << 11;
inline constexpr Trait kXmp = 1U << 12;
inline constexpr Trait kIptc = 1U << 13;
inline constexpr Trait kComments = 1U << 14;
// The options that it has a use for.
inline constexpr Trait kQuality = 1U << 15;
inline constexpr Trait kSubsampling = 1U << 16;
inline constexpr Trait kEffort = 1U << 17;
inline constexpr Trait kLossless = 1U << 18;

}  // namespace trait

struct Container {
  std::string_view extension;
  std::string_view name;
  OpenEncoder* open;
  unsigned traits;
  std::int64_t max_side = kMaxSide;

  [[nodiscard]] bool has(trait::Trait wanted) const { return (traits & wanted) != 0; }
  [[nodiscard]] bool holds_pages(Stack::Kind kind) const {
    return has(trait::kPages) || (has(trait::kAnimation) && kind == Stack::Kind::animation);
  }
};

/// Ignores letter case, and a dot at the start.
const Container& container_for(std::string_view extension);

/// As `FileType::name`, for a format's name or one of its extensions. Throws if it is neither.
std::string_view format_named(std::string_view name);

/// Throws for options that are wrong. Removes those that merely do not apply, and names them.
std::vector<std::string_view> settle_options(const Container& container, WriteOptions& options);

/// Throws unless it holds several pages of this kind.
void check_pages(const Container& container, Stack::Kind kind, std::int64_t pages);

/// The format in which such an image is stored. Throws if there is none, naming the remedy.
Format stored_format(const Container& container, const WriteOptions& options, const Format& format);

}  // namespace pixfuse::io
