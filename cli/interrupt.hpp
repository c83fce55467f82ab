// Ctrl-C, and the SIGTERM that a scheduler sends, for commands that have something to finish or
// to discard first.
#pragma once

namespace pixfuse::cli {

/// From now on, the first such signal only makes `interrupted()` true, and fails a blocking system
/// call of the thread that it reaches with EINTR. A second one ends the process at once.
///
/// Whatever the command then returns or throws, the exit status is 130, or 143 after SIGTERM.
void catch_interrupts();

bool interrupted();

/// Unwinds a command, so that its unfinished outputs are discarded. Nothing is printed for it.
struct Interruption {};

void throw_if_interrupted();

/// As a shell gives for a process that the signal has killed.
int interrupted_exit_status();

}  // namespace pixfuse::cli
