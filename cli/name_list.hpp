#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pixfuse::cli {

/// Appends the names in a file, or in standard input for `-`. There is one on each line or, as from
/// `find -print0`, before each NUL. An endless list is refused. Errors do not name the list.
void read_name_list(const std::string& list, std::int64_t max_memory,
                    std::vector<std::string>& names);

}  // namespace pixfuse::cli
