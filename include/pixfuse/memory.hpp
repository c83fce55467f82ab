// Values for the `max_memory` of `Options` and `ReadOptions`.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace pixfuse {

inline constexpr std::int64_t kUnlimitedMemory = std::numeric_limits<std::int64_t>::max();

/// What the shell allows itself: three quarters of the machine's memory, or of the less that a
/// container or `ulimit` leaves to this process. It reads a few files of the system each time.
std::int64_t default_max_memory();

/// Reads a size such as `512M`, `1.5G` or `2GiB`, where a K is 1,024 bytes. Empty for other text.
std::optional<std::int64_t> parse_bytes(std::string_view text);

}  // namespace pixfuse
