#include "cuda/driver/api.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "core/fail.hpp"
#include "cuda/driver/symbols.hpp"
#include "cuda/shared_library.hpp"

namespace pixfuse::cuda {
namespace {

enum class Phase { untouched, requested, running, exiting, inherited };

std::atomic<Phase> phase{Phase::untouched};

/// The threads that are in `driver()`'s initialisation, which no forked child could finish.
std::atomic<int> starting_threads{0};

[[gnu::constructor]] void refuse_forked_children() {
  pthread_atfork(nullptr, nullptr, [] {
    if (phase == Phase::running || starting_threads > 0) phase = Phase::inherited;
  });
}

std::string describe(const DriverApi& api, Status status) {
  const char* text = nullptr;
  api.error_string(status, &text);
  return concat(text != nullptr ? text : "unknown error", " (error ", status, ")");
}

[[noreturn]] void fail_forked() {
  fail(Category::device,
       "CUDA was started before this process was forked, and cannot be used in it; start "
       "workers with spawn, or use the CPU");
}

/// Version 525 is the first driver for CUDA 12. An older one cannot load what NVRTC 12 compiles.
void check_version(const SharedLibrary& library) {
  Status (*driver_version)(int*) = nullptr;
  library.bind(driver_version, "cuDriverGetVersion");
  if (int version = 0; driver_version(&version) == kSuccess && version < 12'000) {
    fail(Category::device, "no GPU: the NVIDIA driver is too old, being for CUDA ", version / 1000,
         '.', version % 1000 / 10, "; install version 525 or later, or use the CPU");
  }
}

DriverApi start() {
  struct Starting {
    Starting() { ++starting_threads; }
    ~Starting() { --starting_threads; }
  } const starting;
  phase = Phase::requested;
  const SharedLibrary library("libcuda.so.1");
  if (!library.is_open()) {
    fail(Category::device,
         "no GPU: the NVIDIA driver (libcuda.so.1) was not found; install version 525 or later, "
         "or use the CPU");
  }
  check_version(library);
  DriverApi api{};
  bind_all(library, api);
  const Status status = api.init(0);
  // The driver's answer where another library, such as PyTorch, had started it in the parent.
  if (status == kNotInitialized) fail_forked();
  if (status == kNoDevice) {
    fail(Category::device,
         "no GPU: the NVIDIA driver sees none; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (status != kSuccess) {
    fail(Category::device, "no GPU: the NVIDIA driver does not start: ", describe(api, status));
  }
  // Registered after the driver's own exit handler, so it runs before that one.
  std::atexit([] { phase = Phase::exiting; });
  phase = Phase::running;
  return api;
}

}  // namespace

const DriverApi& driver() {
  if (phase == Phase::inherited) fail_forked();
  static const DriverApi api = start();
  return api;
}

bool driver_was_requested() { return phase != Phase::untouched; }

bool driver_is_callable() { return phase == Phase::running; }

void check(Status status, std::string_view action) {
  if (status == kSuccess) return;
  const std::string message = concat("CUDA failed to ", action, ": ", describe(driver(), status));
  if (status == kOutOfMemory) throw Error(Category::limit, message, Error::Code::out_of_gpu_memory);
  throw Error(Category::device, message);
}

}  // namespace pixfuse::cuda
