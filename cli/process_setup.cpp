#include "process_setup.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

namespace pixfuse::cli {
namespace {

constexpr std::size_t kSmallStackBytes = 1 << 20;

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // `open` gives the lowest that is free. The root is always there, and O_PATH allows no I/O.
    if (fcntl(descriptor, F_GETFD) < 0 && open("/", O_PATH) != descriptor) std::_Exit(1);
  }
}

void economise_address_space() {
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);  // each further one reserves 64 MiB
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSmallStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
#endif
}

void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace pixfuse::cli
