// A CUDA driver and an NVRTC for two GPUs that do not exist. Their memory is the host's, copies
// work, and kernels do nothing. Whatever else the library binds is added by the test, and succeeds.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A line for each call that matters to ordering. The test reads and empties it.
char fake_log[1 << 16];
// Set by the test, to leave room for a plan's tables, but for no image.
int fake_is_full;

static int note(const char* call, const void* about) {
  const size_t used = strlen(fake_log);
  if (used + 64 < sizeof fake_log) sprintf(fake_log + used, "%s %zu\n", call, (size_t)about);
  return 0;
}

// What must hold from the start of a process comes from its environment.
static int setting(const char* name, int usual) {
  const char* text = getenv(name);
  return text ? atoi(text) : usual;
}

// Like the real driver, it does not start in the forked child of a process that had started it.
int cuInit(void) {
  static pid_t starter;
  if (starter == 0) starter = getpid();
  return starter == getpid() ? 0 : 3;
}

// FAKE_CLOSED has a bit for each GPU that refuses a context, with the status FAKE_REFUSAL.
int cuDevicePrimaryCtxRetain(void** context, int device) {
  return setting("FAKE_CLOSED", 0) >> device & 1 ? setting("FAKE_REFUSAL", 0) : 0;
}
int cuCtxGetDevice(int* device) { return *device = setting("FAKE_CURRENT", 0), 0; }
int cuStreamCreate(size_t* stream) { return *stream = 900, 0; }

int cuDriverGetVersion(int* version) { return *version = setting("FAKE_VERSION", 13000), 0; }
int cuGetErrorString(int status, const char** text) {
  return *text = status == 2 ? "out of memory" : "a fault of the fake", 0;
}
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuDeviceGetAttribute(int* value, int which) { return *value = which == 75 ? 9 : 0, 0; }
int cuMemPoolCreate(void** pool) { return *pool = fake_log, 0; }
int cuMemAlloc_v2(void** block, size_t size) {
  return fake_is_full && size > 100000 ? 2 : posix_memalign(block, 256, size);
}
int cuMemAllocFromPoolAsync(void** block, size_t size) { return cuMemAlloc_v2(block, size); }
int cuMemFree_v2(void* block) { return free(block), note("free", block); }
int cuMemFreeAsync(void* block) { return free(block), 0; }
int cuStreamSynchronize(void* stream) { return note("wait", stream); }

int cuMemHostRegister_v2(char* start, size_t size) {
  return note("pin", start), note("pin", start + size);
}
int cuMemHostUnregister(void* start) { return note("unpin", start); }

// Every address counts as pinned host memory, which any GPU can reach, unless the test sets this 0.
int fake_memory_type = 1;
int cuPointerGetAttributes(unsigned count, const int* which, int** values, const void* address) {
  *values[0] = fake_memory_type;
  if (which[1] == 9) *values[1] = 1;  // the GPU that holds it
  return note("touch", address);
}

int cuLaunchKernel(void* kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                   unsigned bz, unsigned shared, void* stream) {
  return note("launch", stream);
}

int cuMemcpyAsync(void* to, const void* from, size_t size) { return memcpy(to, from, size), 0; }

struct Side {
  size_t x, y, type;
  char *host, *device, *array;
  size_t pitch;
};

struct Copy2d {
  struct Side from, to;
  size_t row_bytes, rows;
};

static char* row_of(const struct Side* side, size_t y) {
  return (side->host ? side->host : side->device) + y * side->pitch;
}

int cuMemcpy2DAsync_v2(const struct Copy2d* copy) {
  for (size_t y = 0; y < copy->rows; ++y)
    memcpy(row_of(&copy->to, y), row_of(&copy->from, y), copy->row_bytes);
  return 0;
}

int nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 77, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = 1, 0; }
int nvrtcGetSupportedArchs(int* architectures) { return *architectures = 90, 0; }
int nvrtcGetCUBINSize(void* program, size_t* size) { return *size = 1, 0; }
