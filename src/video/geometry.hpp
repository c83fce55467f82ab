// What becomes of a clip's pixel shape and field order when its frames are moved.
#pragma once

#include <array>
#include <optional>

#include "video/codec.hpp"

namespace pixfuse::video {

/// As `Pipeline::transform` gives it.
using Transform = std::array<double, 9>;

inline constexpr Transform kIdentity{1, 0, 0, 0, 1, 0, 0, 0, 1};

Transform followed_by(const Transform& first, const Transform& second);

/// The traits of frames of the format `before` once they are `after`. Without `transform`, the
/// likeliest one is taken from the two sizes.
Traits moved(Traits traits, const Format& before, const Format& after,
             const std::optional<Transform>& transform);

}  // namespace pixfuse::video
