// The stated limits. They are checked before anything is allocated.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pixfuse/format.hpp"

namespace pixfuse {

inline constexpr int kMaxChannels = 4;
inline constexpr std::int64_t kMaxSide = 100'000'000;
inline constexpr int kMaxWindowSide = 65'535;
inline constexpr int kMaxRankSide = 1'023;  ///< Of a median or a disk.
inline constexpr int kMaxNesting = 16;
inline constexpr std::size_t kMaxTaps = std::size_t{1} << 20;
inline constexpr std::size_t kMaxSteps = 1'024;
inline constexpr std::size_t kMaxOutputs = 64;
inline constexpr std::size_t kMaxPipelineBytes = std::size_t{16} << 20;

/// Throws unless the sides and channels are possible.
void check_format(const Format& format);

/// As `check_format`, and throws if the frame has more pixels than allowed.
void check_format(const Format& format, std::int64_t max_pixels);

/// The size of packed frames. Throws if no machine could hold them.
std::int64_t batch_bytes(const Format& format, std::int64_t frames);

}  // namespace pixfuse
