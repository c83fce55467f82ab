#pragma once

#include <string_view>

namespace pixfuse::jobs {

/// Orders names as people do: `z2` before `z10`, and `a` before `B`. Names that differ only in case
/// or leading zeros go by their bytes, so the order is the same on every machine.
bool naturally_before(std::string_view a, std::string_view b);

}  // namespace pixfuse::jobs
