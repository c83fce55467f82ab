#pragma once

#include <array>
#include <optional>

#include "pixfuse/error.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {

/// Nothing if it is unknown: a warp may have no inverse, and still run.
inline std::optional<std::array<double, 9>> transform_of(const Pipeline& pipeline,
                                                         const Format& input,
                                                         const Options& options) {
  try {
    return pipeline.transform(input, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace pixfuse
