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

/// Null where the file system has no such files.
File open_nameless(const fs::path& folder) {
  if (access(kOpenFiles, F_OK) != 0) return nullptr;
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0) return nullptr;
  File file(fdopen(descriptor, "w+b"));
  if (!file) close(descriptor);
  return file;
}

/// Random, since processes on several machines may share the folder.
fs::path hidden_name(const fs::path& folder) {
  std::random_device random;
  return folder / concat(".pixfuse-", random(), '-', random(), ".part");
}

}  // namespace

File open_temporary() {
  std::error_code error;
  File file = open_nameless(fs::temp_directory_path(error));
  return file ? std::move(file) : File(std::tmpfile());
}

PendingFile::PendingFile(const fs::path& path) {
  std::error_code error;
  older_ = fs::status(path, error);
  if (fs::is_other(older_) || fs::is_directory(older_)) {
    file_.reset(std::fopen(path.c_str(), "wbe"));
  } else {
    target_ = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) {
      errno = error.value();
      fail_with_errno();
    }
    file_ = open_nameless(target_.parent_path());
    if (file_) return;
    hidden_ = hidden_name(target_.parent_path());
    file_.reset(std::fopen(hidden_.c_str(), "wbxe"));
  }
  if (!file_) fail_with_errno();
}

PendingFile::~PendingFile() {
  if (!hidden_.empty()) unlink(hidden_.c_str());
}

void PendingFile::commit(bool sync) {
  flush(file());
  if (fs::is_other(older_)) return;

  const int descriptor = fileno(file());
  const bool replaces = fs::exists(older_);
  // Some file systems have no permissions, which is no reason to fail.
  if (replaces) fchmod(descriptor, static_cast<mode_t>(older_.permissions() & fs::perms::all));
  // Otherwise a power cut soon after the rename could lose both the old and the new content.
  if ((replaces || sync) && fsync(descriptor) != 0) fail_with_errno();
  if (hidden_.empty()) {  // a link cannot replace a file, so the rename is still needed
    fs::path name = hidden_name(target_.parent_path());
    const std::string nameless = concat(kOpenFiles, descriptor);
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_with_errno();
    }
    hidden_ = std::move(name);
  }
  // A network file system may report a full disk only on closing.
  if (std::fclose(file_.release()) != 0) fail_with_errno();
  if (std::rename(hidden_.c_str(), target_.c_str()) != 0) fail_with_errno();
  hidden_.clear();
}

}  // namespace pixfuse::io
