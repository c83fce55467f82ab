#pragma once

namespace pixfuse {

/// How many threads a limit of 0 stands for: the cores that this process may run on, or fewer if
/// its container has the time of fewer.
int available_threads();

}  // namespace pixfuse
