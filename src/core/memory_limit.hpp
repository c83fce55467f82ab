// How much memory a run may use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "pixfuse/memory.hpp"

namespace pixfuse {

/// The least of the machine's memory, the limits of this process's control groups, and what
/// `ulimit -v` and `-d` leave.
std::int64_t usable_memory();

/// The least limit of the groups in `membership`, a file like /proc/self/cgroup, and of those above
/// them. `root` is where versions 1 and 2 are mounted.
std::optional<std::int64_t> control_group_limit(const std::string& membership,
                                                const std::string& root);

/// As in `34.9 MiB`.
std::string bytes_text(std::int64_t bytes);

/// For sizes that were added up as doubles, lest they overflow.
inline std::int64_t saturated_bytes(double bytes) {
  return static_cast<std::int64_t>(std::min(bytes, 0x1p62));
}

/// Throws an error of category `limit`, which names the flag, if `bytes` is above `max_memory`.
void check_max_memory(std::int64_t bytes, std::int64_t max_memory);

}  // namespace pixfuse
