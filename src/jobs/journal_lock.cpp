#include "jobs/journal_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "io/pending_file.hpp"
#include "jobs/errors.hpp"
#include "jobs/journal_format.hpp"

namespace pixfuse::jobs {

JournalLock::JournalLock(std::filesystem::path path) : path_(std::move(path)) {
  // While this waited for the lock, its holder may have put a new file in its place.
  struct stat opened {};
  struct stat named {};
  do {
    if (descriptor_ >= 0) close(descriptor_);
    open_file();
    do {
      held_ = flock(descriptor_, LOCK_EX) == 0;
    } while (!held_ && errno == EINTR);
  } while (fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
           named.st_ino != opened.st_ino);
  was_empty_ = opened.st_size == 0;
}

JournalLock::~JournalLock() { close(descriptor_); }

void JournalLock::open_file() {
  // In a shared folder, someone else's link or pipe could have the journal's name.
  constexpr int kFlags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  do {
    // In a folder such as /tmp, Linux refuses O_CREAT for another user's file.
    descriptor_ = open(path_.c_str(), O_RDWR | O_APPEND | kFlags);
    writable_ = descriptor_ >= 0 || errno != EACCES;
    if (!writable_) descriptor_ = open(path_.c_str(), O_RDONLY | kFlags);
    if (descriptor_ >= 0) return;
    if (errno != ENOENT) fail_writing();
    descriptor_ = open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_EXCL | kFlags, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) fail_writing();
  share_as_the_folder(descriptor_);
}

/// Some file systems have no owners or permissions, which is no reason to fail.
void JournalLock::share_as_the_folder(int descriptor) const {
  const struct stat folder = FileState(path_.parent_path()).status();
  struct stat file {};
  if (fstat(descriptor, &file) != 0) return;
  mode_t mode = (file.st_mode & 0666) | 0600 | ((folder.st_mode & S_IWOTH) != 0 ? 0066 : 0);
  const uid_t owner = geteuid() == 0 ? folder.st_uid : file.st_uid;
  if (fchown(descriptor, owner, folder.st_gid) == 0 && (folder.st_mode & S_IWGRP) != 0)
    mode |= 0060;
  fchmod(descriptor, mode);
}

void JournalLock::fail_writing() const {
  try {
    io::fail_with_errno();
  } catch (const Error& error) {
    throw error.reworded(concat("cannot write ", path_.native(), ": ", error.what()));
  }
}

bool JournalLock::can_append() const {
  if (!writable_ || was_empty_) return writable_;
  std::string start(kJournalHeader.size() + 1, '\n');
  return pread(descriptor_, start.data(), start.size(), 0) >= std::ssize(kJournalHeader) &&
         start == concat(kJournalHeader, '\n');
}

void JournalLock::append(std::string_view lines) const {
  const std::string text = concat(was_empty_ ? kJournalHeader : "", lines);
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail_writing();
    if (written > 0) rest.remove_prefix(written);
  }
}

void JournalLock::unlock_and_sync() const {
  flock(descriptor_, LOCK_UN);
  if (fsync(descriptor_) != 0) fail_writing();
  if (was_empty_) io::sync_folder(path_.parent_path());
}

void JournalLock::replace(std::string_view lines) const {
  about("cannot write " + path_.native(), [&] {
    io::PendingFile fresh(path_);
    io::Sink(fresh.file()).write(concat(kJournalHeader, lines));
    share_as_the_folder(fileno(fresh.file()));
    fresh.commit(true);
  });
  io::sync_folder(path_.parent_path());
}

}  // namespace pixfuse::jobs
