#pragma once

#include <Python.h>
#include <unistd.h>

namespace pixfuse::python {

/// Lets other Python threads run while it lives.
///
/// Before 3.14, an interpreter that is ending unwinds a daemon thread that asks for the GIL, and
/// out of a destructor that aborts the process. So the thread stays here instead, as it does since.
class GilRelease {
 public:
  GilRelease() : thread_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() { restore(thread_); }

 private:
  [[gnu::noinline]] static void restore(PyThreadState* thread) {
    struct StayIfUnwound {  // NOLINT(cppcoreguidelines-special-member-functions)
      ~StayIfUnwound() {
        while (!has_gil) pause();
      }
      bool has_gil = false;
    } guard;
    PyEval_RestoreThread(thread);
    guard.has_gil = true;
  }

  PyThreadState* thread_;
};

}  // namespace pixfuse::python
