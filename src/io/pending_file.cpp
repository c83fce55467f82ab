#include "io/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace pixfuse::io {
namespace {

namespace fs = std::filesystem;

/// Linux can name a nameless file only through this folder.
constexpr const char* kOpenFiles = "/proc/self/fd/";

/// Null if the descriptor is no open one.
File stream_of(int descriptor) {
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, "w+b"));
  if (!file && descriptor >= 0) close(descriptor);
  return file;
}

/// Null where the file system has no such files.
File open_nameless(const fs::path& folder, mode_t mode) {
  if (access(kOpenFiles, F_OK) != 0) return nullptr;
  return stream_of(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
}

fs::path unfinished_name(const fs::path& path, int attempt) {
  return path.parent_path() / concat(path.stem().native(), ".unfinished",
                                     attempt > 1 ? concat('-', attempt) : "",
                                     path.extension().native());
}

/// Random, since processes on several machines may share the folder.
fs::path hidden_name(const fs::path& folder) {
  std::random_device random;
  return folder / concat(".pixfuse-", random(), '-', random(), ".part");
}

}  // namespace

File open_temporary() {
  std::error_code error;
  File file = open_nameless(fs::temp_directory_path(error), 0600);
  return file ? std::move(file) : File(std::tmpfile());
}

void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

PendingFile::PendingFile(const fs::path& path, mode_t most, Meanwhile meanwhile) {
  std::error_code error;
  older_ = fs::status(path, error);
  if (fs::is_other(older_) || fs::is_directory(older_)) {
    file_.reset(std::fopen(path.c_str(), "wbe"));
    if (!file_) fail_with_errno();
    return;
  }
  target_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) {
    errno = error.value();
    fail_with_errno();
  }
  const bool replaces = fs::exists(older_);
  const mode_t may_run = (most & 0444) >> 2;
  const mode_t mode =
      replaces ? static_cast<mode_t>(older_.permissions()) & (S_IRWXU | most | may_run) : most;
  if (meanwhile == Meanwhile::visible) {
    const fs::path& beside = fs::is_symlink(path, error) ? target_ : path;
    for (int attempt = 1; attempt == 1 || (!file_ && errno == EEXIST); ++attempt)
      open_named(unfinished_name(beside, attempt), mode);
  } else if (!(file_ = open_nameless(target_.parent_path(), mode))) {
    open_named(hidden_name(target_.parent_path()), mode);
  }
  if (!file_) fail_with_errno();
  // The umask is for new files. Some file systems have no permissions, which is no reason to fail.
  if (replaces) fchmod(fileno(file()), mode);
}

void PendingFile::open_named(fs::path name, mode_t mode) {
  file_ = stream_of(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file_) interim_ = std::move(name);
}

PendingFile::~PendingFile() {
  if (!interim_.empty() && !kept_) unlink(interim_.c_str());
}

void PendingFile::sync() {
  flush(file());
  if (!synced_ && fsync(fileno(file())) != 0) fail_with_errno();
  synced_ = true;
}

void PendingFile::commit(bool sync) {
  flush(file());
  if (fs::is_other(older_)) return;
  // Otherwise a power cut soon after the rename could lose both the old and the new content.
  if (sync || fs::exists(older_)) this->sync();
  const int descriptor = fileno(file());
  if (interim_.empty()) {  // a link cannot replace a file, so the rename is still needed
    fs::path name = hidden_name(target_.parent_path());
    const std::string nameless = concat(kOpenFiles, descriptor);
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_with_errno();
    }
    interim_ = std::move(name);
  }
  // A network file system may report a full disk only on closing.
  if (std::fclose(file_.release()) != 0) fail_with_errno();
  if (std::rename(interim_.c_str(), target_.c_str()) != 0) fail_with_errno();
  interim_.clear();
}

}  // namespace pixfuse::io
