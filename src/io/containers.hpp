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

struct Container {
  enum Trait : unsigned {
    // What it holds, beyond one page of 8-bit gray.
    kColour = 1U << 0,
    kAlpha = 1U << 1,
    kAnyChannels = 1U << 2,  ///< 2 or 4, of which none is alpha.
    kBilevel = 1U << 3,
    kDeep = 1U << 4,
    kFloat = 1U << 5,
    kArray = 1U << 6,  ///< Planar images, and `f16`.
    kPages = 1U << 7,
    kMixedPages = 1U << 8,
    kAnimation = 1U << 9,
    kProfile = 1U << 10,
    kExif = 1U << 11,
    // The options that it has a use for.
    kQuality = 1U << 12,
    kSubsampling = 1U << 13,
    kEffort = 1U << 14,
    kLossless = 1U << 15,
  };

  std::string_view extension;
  std::string_view name;
  OpenEncoder* open;
  unsigned traits;
  std::int64_t max_side = kMaxSide;

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool holds_pages(Stack::Kind kind) const {
    return has(kPages) || (has(kAnimation) && kind == Stack::Kind::animation);
  }
};

/// Ignores letter case, and a dot at the start.
const Container& container_for(std::string_view extension);

/// Throws for options that are wrong. Removes those that merely do not apply, and names them.
std::vector<std::string_view> settle_options(const Container& container, WriteOptions& options);

/// Throws unless it holds several pages of this kind.
void check_pages(const Container& container, Stack::Kind kind, std::int64_t pages);

/// The format in which such an image is stored. Throws if there is none, naming the remedy.
Format stored_format(const Container& container, const WriteOptions& options, const Format& format);

}  // namespace pixfuse::io
