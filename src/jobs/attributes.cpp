#include "jobs/attributes.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "io/pending_file.hpp"
#include "jobs/errors.hpp"
#include "jobs/provenance.hpp"
#include "pixfuse/internal/inputs.hpp"

namespace pixfuse::jobs {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

[[noreturn]] void fail_keeping(std::string_view what) {
  const int cause = errno;
  fail_in_system(cause, concat("its ", what, " cannot be kept ("),
                 "), so it is left as it is; write the result elsewhere with -o");
}

/// An attribute, or the list of their names, from a call that takes a buffer and its size.
template <class Read>
std::optional<std::string> read_attribute(Read read) {
  const ssize_t needed = read(nullptr, 0);
  if (needed <= 0) return needed == 0 ? std::optional("") : std::nullopt;
  std::string bytes(XATTR_SIZE_MAX, '\0');
  const ssize_t size = read(bytes.data(), bytes.size());
  return size < 0 ? std::nullopt : std::optional(bytes.substr(0, size));
}

void copy_extended_attributes(const char* from, int to) {
  fremovexattr(to, kAccessList);  // a new file may have got one from its folder
  const auto names = read_attribute([&](char* into, auto n) { return listxattr(from, into, n); });
  if (!names && errno == ENOTSUP) return;
  if (!names) fail_keeping("extended attributes");
  for (std::size_t at = 0; at < names->size(); at = names->find('\0', at) + 1) {
    const char* name = names->c_str() + at;
    const std::string_view text = name;
    if (text == "security.ima" || text == "security.evm") continue;  // checksums of the old bytes
    const auto value =
        read_attribute([&](char* into, auto n) { return getxattr(from, name, into, n); });
    if (!value) fail_keeping(concat("attribute ", name));
    // Setting a security label takes a right, even if it is the one that the file has.
    if (value == read_attribute([&](char* into, auto n) { return fgetxattr(to, name, into, n); }))
      continue;
    if (fsetxattr(to, name, value->data(), value->size(), 0) != 0)
      fail_keeping(concat("attribute ", name));
  }
}

}  // namespace

mode_t permissions_of(const std::string& input) {
  const FileState file(input);
  if (input == kStandardStream || !file.is_file()) return kAnyPermissions;
  return (file.status().st_mode & kAnyPermissions) | S_IRUSR;
}

void check_replaceable(const std::string& path) {
  const FileState file(path);
  if (!file.is_file()) return;  // reading it says what is wrong
  const struct stat& status = file.status();
  // Its mode says what its owner wants, even where the system would let root write.
  if ((status.st_mode & S_IWUSR) == 0) {
    fail(Category::file, "it is read-only, so it is left as it is; 'chmod u+w' allows --in-place");
  }
  const std::filesystem::path folder = real_path(path).parent_path();
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) != 0) {
    fail_in_system(errno, "its folder cannot be written to (", ")");
  }
  if (status.st_uid == geteuid() && status.st_gid == getegid()) return;
  // Only a trial tells, since some file systems give every file one owner, and some squash root.
  const io::PendingFile trial(path);
  copy_attributes(path, fileno(trial.file()));
}

void copy_attributes(const std::string& from, int to) {
  struct stat old {};
  struct stat fresh {};
  if (stat(from.c_str(), &old) != 0 || fstat(to, &fresh) != 0) io::fail_with_errno();
  // In this order: a change of owner clears some bits and attributes, and a list changes the mode.
  if ((old.st_uid != fresh.st_uid || old.st_gid != fresh.st_gid) &&
      fchown(to, old.st_uid, old.st_gid) != 0) {
    fail_keeping(old.st_uid != fresh.st_uid ? "owner" : "group");
  }
  copy_extended_attributes(from.c_str(), to);
  if (fchmod(to, old.st_mode & ALLPERMS) != 0 && old.st_mode != fresh.st_mode) fail_keeping("mode");
}

}  // namespace pixfuse::jobs
