#pragma once

#include <optional>
#include <string>

namespace pixfuse {

/// The cores that this process may run on, or fewer if its container has the time of fewer.
int usable_cores();

/// The quota of the control group in this folder (version 2 or 1) in cores, rounded up. Nothing if
/// it has none.
std::optional<int> quota_in_cores(const std::string& folder);

}  // namespace pixfuse
