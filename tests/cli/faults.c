// Preloaded into the program, to strike at the calls by which files become permanent.
//
//   FAULT_LOG=FILE   appends each such call to FILE, with the file that it is about
//   FAULT_KILL=N     kill -9 at moment N, counted from 1; there is one before and one after each
//   FAULT_FULL=NAME  renaming a file to NAME finds the disk full
//   FAULT_STOP=NAME  SIGSTOP once the file NAME is synced, or for `fchown` at the first such call
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int moments;

static int moment(int result) {
  const char* last = getenv("FAULT_KILL");
  if (last != NULL && ++moments == atoi(last)) kill(getpid(), SIGKILL);
  return result;
}

static void enter(const char* call, const char* path) {
  moment(0);
  FILE* log = getenv("FAULT_LOG") == NULL ? NULL : fopen(getenv("FAULT_LOG"), "a");
  if (log == NULL) return;
  fprintf(log, "%s %s\n", call, basename(path));
  fclose(log);
}

/// Returns whether FAULT_STOP names the file.
static int enter_on(const char* call, int descriptor) {
  char link[64];
  char path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  enter(call, readlink(link, path, sizeof path - 1) > 0 ? path : "?");
  return getenv("FAULT_STOP") != NULL && strcmp(basename(path), getenv("FAULT_STOP")) == 0;
}

int flock(int descriptor, int operation) {
  int (*real)(int, int) = dlsym(RTLD_NEXT, "flock");
  enter_on("flock", descriptor);
  return moment(real(descriptor, operation));
}

int fsync(int descriptor) {
  int (*real)(int) = dlsym(RTLD_NEXT, "fsync");
  const int stops = enter_on("fsync", descriptor);
  const int result = real(descriptor);
  if (stops) raise(SIGSTOP);
  return moment(result);
}

int fchown(int descriptor, uid_t user, gid_t group) {
  int (*real)(int, uid_t, gid_t) = dlsym(RTLD_NEXT, "fchown");
  static atomic_int calls;
  const char* stop = getenv("FAULT_STOP");
  if (stop != NULL && strcmp(stop, "fchown") == 0 && calls++ == 0) raise(SIGSTOP);
  return real(descriptor, user, group);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  int (*real)(int, const char*, int, const char*, int) = dlsym(RTLD_NEXT, "linkat");
  moment(0);
  return moment(real(from_folder, from, to_folder, to, flags));
}

int rename(const char* from, const char* to) {
  int (*real)(const char*, const char*) = dlsym(RTLD_NEXT, "rename");
  enter("rename", to);
  if (getenv("FAULT_FULL") != NULL && strcmp(basename(to), getenv("FAULT_FULL")) == 0) {
    errno = ENOSPC;
    return -1;
  }
  return moment(real(from, to));
}
