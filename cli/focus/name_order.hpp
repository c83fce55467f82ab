// The order of a sweep whose files are named for their positions, as `z_-0.5.png` is.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "focus/axis.hpp"

namespace pixfuse::cli {

/// The indices of `paths`, in the order of the one number that they differ in. It is empty where
/// their order stands: they differ in more, or the user chose it. `listed` says that pixfuse listed
/// them from a folder. Refuses names that could be read in two orders.
std::vector<std::size_t> order_by_number(const std::vector<std::string>& paths, bool listed,
                                         const Axis& axis);

}  // namespace pixfuse::cli
