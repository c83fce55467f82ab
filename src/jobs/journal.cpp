#include "jobs/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <ranges>
#include <system_error>

#include "jobs/errors.hpp"

namespace pixfuse::jobs {
namespace {

constexpr std::size_t kRecordsOfAName = 4;
constexpr std::int64_t kLongJournalBytes = 1 << 20;

void check_version(const std::filesystem::path& journal, std::string_view line) {
  if (!is_later_header(line)) return;
  fail(Category::unsupported, journal.native(),
       " is from a later version of pixfuse; use that, or delete it");
}

std::filesystem::path journal_in(const std::filesystem::path& folder) {
  const std::filesystem::path shared = folder / kJournalName;
  const auto may = [](const std::filesystem::path& path, int what) {
    return faccessat(AT_FDCWD, path.c_str(), what, AT_EACCESS) == 0;
  };
  if (may(shared, R_OK | W_OK) || errno != EACCES || !may(folder, W_OK)) return shared;
  // In a folder such as /tmp, only a file's owner may replace it.
  const bool may_replace = (FileState(folder).status().st_mode & S_ISVTX) == 0 ||
                           FileState(shared).status().st_uid == geteuid();
  return may(shared, R_OK) && may_replace ? shared : folder / concat(kJournalName, '-', geteuid());
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder) : path_(journal_in(folder)) {}

void Journal::check_is_shared() const {
  if (path_.filename() == kJournalName) return;
  fail(Category::file, "cannot write ", (folder() / kJournalName).native(),
       ", which tells results from originals; its owner can allow that with 'chmod go+rw'");
}

void Journal::refresh() {
  const Fingerprint version = FileState(path_).version();
  if (version == contents_.version) return;
  if (version == kNoFile) {
    contents_ = {};
    return;
  }
  std::ifstream file(path_, std::ios::binary);
  const auto check = [&](bool is_read) {
    if (is_read) return;
    const int cause = errno;
    fail_in_system(cause, concat("cannot read ", path_.native(), ": "));
  };
  check(file.is_open());
  // Unless the last line is still in its place, this is another file.
  std::string line;
  if (contents_.lines == 0 || !std::getline(file.seekg(contents_.last_line_at), line) ||
      line != contents_.last_line) {
    contents_ = {};
    file.clear();
    file.seekg(0);
  }
  read_on(file);
  check(!file.bad());
  contents_.version = version;
}

void Journal::read_on(std::istream& file) {
  std::map<std::string, FirstRecord> of_version_1;
  std::streamoff at =
      contents_.lines == 0 ? 0 : contents_.last_line_at + std::ssize(contents_.last_line) + 1;
  for (std::string line; std::getline(file, line); at += std::ssize(line) + 1) {
    check_version(path_, line);
    if (const auto entry = parse_entry(line)) {
      add(*entry);
    } else if (const auto first = parse_first_entry(line)) {
      of_version_1[first->first] = first->second;
    } else {
      continue;  // torn, or still being written
    }
    ++contents_.lines;
    contents_.last_line = line;
    contents_.last_line_at = at;
  }
  for (const auto& [name, first] : of_version_1) {
    if (const auto record = migrate(first, FileState(folder() / name))) add({name, *record});
  }
}

void Journal::add(const JournalEntry& entry) {
  std::vector<Record>& records = contents_.records[entry.name];
  std::erase_if(records, [&](const Record& old) { return old.content == entry.record.content; });
  if (records.size() == kRecordsOfAName) records.pop_back();
  records.insert(records.begin(), entry.record);
}

std::string Journal::all_lines() {
  refresh();
  std::string text;
  for (const auto& [name, records] : contents_.records) {
    for (const Record& record : records | std::views::reverse) text += line_of({name, record});
  }
  contents_ = {};
  return text;
}

std::vector<Record> Journal::records_of(std::string_view name) {
  const std::scoped_lock guard(mutex_);
  refresh();
  const auto found = contents_.records.find(name);
  return found == contents_.records.end() ? std::vector<Record>() : found->second;
}

void Journal::for_each(const std::function<void(const std::string&, const Record&)>& take) {
  const std::scoped_lock guard(mutex_);
  refresh();
  for (const auto& [name, records] : contents_.records) {
    for (const Record& record : records) take(name, record);
  }
}

void Journal::append(std::span<const JournalEntry> entries, Sync sync) {
  std::string lines;
  for (const JournalEntry& entry : entries) lines += line_of(entry);
  const JournalLock file = lock();
  if (!file.can_append()) {
    const std::scoped_lock guard(mutex_);
    return file.replace(all_lines() + lines);
  }
  file.append(lines);
  if (sync == Sync::now) file.unlock_and_sync();
}

void Journal::tidy() {
  if (!FileState(path_).is_file()) return;
  std::string header(2 * kJournalHeader.size(), '\n');
  std::ifstream(path_).read(header.data(), std::ssize(header));
  check_version(path_, header.substr(0, header.find('\n')));
  if (FileState(path_).status().st_size < kLongJournalBytes) return;
  const JournalLock file = lock();
  if (!file.is_held()) return;  // another process's records could be lost
  const std::scoped_lock guard(mutex_);
  refresh();
  std::size_t kept = 0;
  for (const auto& [name, records] : contents_.records) kept += records.size();
  if (contents_.lines >= 2 * kept) file.replace(all_lines());
}

void Journal::forget() {
  const std::scoped_lock guard(mutex_);
  contents_ = {};
}

}  // namespace pixfuse::jobs
