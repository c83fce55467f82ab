#pragma once

#include <cstdint>

#include "pixfuse/format.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {

/// Margins around a chunk of an image, in pixels.
struct Halo {
  std::int64_t left = 0;
  std::int64_t top = 0;
  std::int64_t right = 0;
  std::int64_t bottom = 0;

  bool operator==(const Halo&) const = default;
};

/// For an image that is processed in chunks. Extend any rectangle of `whole` by these margins, as
/// far as the image goes, run the pipeline on that, and cut the margins off: the bytes are those of
/// one run on the whole. Images among the variables are cut in the same way.
///
/// Refuses, by name, a step for which no margin is enough, such as `resize` or `threshold otsu`.
/// `max_pixels` does not apply, since the whole is never in memory.
Halo halo(const Pipeline& pipeline, const Format& whole, const Options& options = {});

}  // namespace pixfuse
