// Preloaded into the program, to strike at the calls by which files become permanent.
//
//   FAULT_LOG=FILE   appends each such call to FILE, with the file that it is about
//   FAULT_KILL=N     kill -9 at moment N, counted from 1; there is one before and one after each
//   FAULT_FULL=NAME  renaming a file to NAME finds the disk full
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

static void enter_on(const char* call, int descriptor) {
  char link[64];
  char path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  enter(call, readlink(link, path, sizeof path - 1) > 0 ? path : "?");
}

int flock(int descriptor, int operation) {
  int (*real)(int, int) = dlsym(RTLD_NEXT, "flock");
  enter_on("flock", descriptor);
  return moment(real(descriptor, operation));
}

int fsync(int descriptor) {
  int (*real)(int) = dlsym(RTLD_NEXT, "fsync");
  enter_on("fsync", descriptor);
  return moment(real(descriptor));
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
