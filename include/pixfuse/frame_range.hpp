#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace pixfuse {

/// The frames that `--frames` and `--sample` pick. Each member narrows what those before it leave.
struct FrameRange {
  /// From `first` to before `end`.
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
  /// Those that start from `first_time` to before `end_time`, in seconds. Only clips have times.
  std::optional<double> first_time = {};
  std::optional<double> end_time = {};
  std::int64_t step = 1;  ///< The first of them, and then each `step`th.
  /// Unless it is 0, so many: of n frames, the ith is `floor((i + 0.5) * n / sample)`.
  std::int64_t sample = 0;

  bool operator==(const FrameRange&) const = default;
};

}  // namespace pixfuse
