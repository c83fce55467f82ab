#include "run/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <optional>

#include "pixfuse/io.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTitle = "pixfuse journal ";
constexpr std::string_view kHeader = "pixfuse journal 1";
constexpr std::size_t kFieldBytes = 17;  // with its space
constexpr std::uintmax_t kLongFileBytes = 1 << 20;

std::string field(Fingerprint value) {
  char text[kFieldBytes + 1];
  std::snprintf(text, sizeof text, "%016" PRIx64 " ", value);
  return text;
}

std::string line_of(const std::string& name, const Record& record) {
  std::string rest =
      field(record.recipe) + field(record.source) + field(record.stamp) + field(record.content);
  for (const char c : name) rest += c == '\\' ? "\\\\" : c == '\n' ? "\\n" : std::string(1, c);
  return '\n' + field(of_text(rest)) + rest;
}

std::string lines_of(const Records& records) {
  std::string text;
  for (const auto& [name, record] : records) text += line_of(name, record);
  return text;
}

std::optional<std::pair<std::string, Record>> parse(std::string_view line) {
  if (line.size() <= 5 * kFieldBytes) return std::nullopt;
  const auto take = [&] {
    Fingerprint value = 0;
    std::from_chars(line.data(), line.data() + kFieldBytes, value, 16);
    line.remove_prefix(kFieldBytes);
    return value;
  };
  if (const Fingerprint check = take(); check != of_text(line)) return std::nullopt;
  const Record record{take(), take(), take(), take()};
  std::string name;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool escaped = line[i] == '\\' && i + 1 < line.size();
    if (escaped) ++i;
    name += escaped && line[i] == 'n' ? '\n' : line[i];
  }
  return std::pair(name, record);
}

[[noreturn]] void fail_on(const fs::path& path, const char* action) {
  const int cause = errno;
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw Error(full ? Category::limit : Category::file,
              std::string("cannot ") + action + ' ' + path.native() + ": " + std::strerror(cause));
}

/// Open for appending. NFS cannot append atomically, so it takes a lock where there are any.
class LockedFile {
 public:
  explicit LockedFile(const fs::path& path) : path_(path) {
    // While this waited for the lock, its holder may have put a compacted file in its place.
    for (struct stat named{}; descriptor_ < 0 || named.st_ino != status_.st_ino;) {
      if (descriptor_ >= 0) close(descriptor_);
      descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
      if (descriptor_ < 0) fail_on(path_, "write");
      do {
        locked_ = flock(descriptor_, LOCK_EX) == 0;
      } while (!locked_ && errno == EINTR);
      if (fstat(descriptor_, &status_) != 0 || stat(path.c_str(), &named) != 0) break;
    }
  }
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile() { close(descriptor_); }

  [[nodiscard]] bool is_locked() const { return locked_; }
  [[nodiscard]] bool was_empty() const { return status_.st_size == 0; }

  void append(const Records& records) const {
    const std::string text = std::string(was_empty() ? kHeader : "") + lines_of(records);
    for (std::string_view rest = text; !rest.empty();) {
      const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) fail_on(path_, "write");
      if (written > 0) rest.remove_prefix(written);
    }
  }

  /// Others may append while the disk is busy.
  void unlock_and_sync() const {
    flock(descriptor_, LOCK_UN);
    if (fsync(descriptor_) != 0) fail_on(path_, "write");
    if (!was_empty()) return;
    // A new file's name is stored with its folder, which not every file system can sync.
    const int folder = open(fs::absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
  }

 private:
  fs::path path_;
  int descriptor_ = -1;
  bool locked_ = false;
  struct stat status_ {};
};

/// Counts the lines too.
Records read_records(const fs::path& path, std::size_t& lines) {
  std::ifstream file(path, std::ios::binary);
  if (!file && errno != ENOENT && errno != ENOTDIR) fail_on(path, "read");
  Records records;
  for (std::string line; std::getline(file, line); ++lines) {
    if (line.starts_with(kTitle) && !kHeader.starts_with(line)) {
      throw Error(Category::unsupported,
                  path.native() + " is from a later version of pixfuse; use that, or delete it");
    }
    const auto entry = parse(line);
    if (entry) records[entry->first] = entry->second;
    if (entry && entry->second.recipe == 0) records.erase(entry->first);
  }
  if (file.bad()) fail_on(path, "read");
  return records;
}

}  // namespace

Records Journal::load() const {
  std::size_t lines = 0;
  return read_records(path_, lines);
}

void Journal::append(const Records& records, Sync sync) const {
  const LockedFile file(path_);
  file.append(records);
  if (sync == Sync::now) file.unlock_and_sync();
}

void Journal::compact() const {
  std::error_code error;
  if (fs::file_size(path_, error) < kLongFileBytes || error) return;
  const LockedFile file(path_);
  if (!file.is_locked()) return;  // another process's records could be lost
  std::size_t lines = 0;
  const Records records = read_records(path_, lines);
  if (lines < 3 * records.size()) return;  // each output has two

  const std::string shorter = std::string(kHeader) + lines_of(records);
  write_bytes(path_, std::as_bytes(std::span(shorter)));
}

}  // namespace pixfuse::cli
