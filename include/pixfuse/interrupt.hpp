#pragma once

#include <functional>

namespace pixfuse {

/// Runs `work`, whose calls of the library can then be abandoned midway, as Ctrl-C asks.
///
/// While they compute on the CPU, decode or encode, `check` is called on this thread about ten
/// times a second. If it throws, their threads stop, and this throws the same. An output in memory
/// is then partly written, and a file does not appear.
void run_interruptibly(const std::function<void()>& work, const std::function<void()>& check);

}  // namespace pixfuse
