#pragma once

#include <sys/wait.h>
#include <unistd.h>

namespace pixfuse::test {

/// Whether `check` returns true in a forked child. A child that hangs is ended, and counts as
/// false.
template <class Check>
bool holds_in_a_child(Check check) {
  const pid_t child = fork();
  if (child == 0) {
    constexpr unsigned kHangSeconds = 120;
    alarm(kHangSeconds);
    [&]() noexcept { _exit(check() ? 0 : 1); }();
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace pixfuse::test
