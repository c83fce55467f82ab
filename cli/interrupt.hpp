// Ctrl-C, the SIGTERM that a scheduler sends and the SIGHUP of a closed terminal, for commands that
// have something to finish or to discard first.
#pragma once

#include <atomic>
#include <chrono>

namespace pixfuse::cli {

/// From now on, the first such signal only makes `interrupted()` true, and fails a blocking system
/// call of the thread that it reaches with EINTR. A second one ends the process at once, unless it
/// comes within `grace` of the first.
///
/// Whatever the command then returns or throws, the exit status is 128 and the signal's number.
void catch_interrupts(std::chrono::milliseconds grace = {});

bool interrupted();

/// For `Job::cancel`. The first signal sets it.
std::atomic<bool>& stop_flag();

/// Unwinds a command, so that its unfinished outputs are discarded. Nothing is printed for it.
struct Interruption {};

void throw_if_interrupted();

/// As a shell gives for a process that the signal has killed.
int interrupted_exit_status();

}  // namespace pixfuse::cli
