// How much memory a run may use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pixfuse::cli {

/// The least of the machine's memory, the limits of this process's control groups, and what
/// `ulimit -v` and `-d` leave.
std::int64_t usable_memory();

/// The least limit of the groups in `membership`, a file like /proc/self/cgroup, and of those above
/// them. `root` is where versions 1 and 2 are mounted.
std::optional<std::int64_t> control_group_limit(const std::string& membership,
                                                const std::string& root);

/// Under `ulimit -v` or `-d`, the address space that threads reserve counts as if it were used, so
/// this makes them reserve little.
void economise_address_space();

/// Workers have heaps of their own, and could not reuse what listing and checking have freed.
void return_freed_memory();

/// As in `512M`, `1.5G` or `2GiB`, where a K is 1,024 bytes.
std::optional<std::int64_t> parse_bytes(std::string_view text);

/// As in `34.9 MiB`.
std::string bytes_text(std::int64_t bytes);

}  // namespace pixfuse::cli
