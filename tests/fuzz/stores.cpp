// The files that pixfuse keeps for itself, which a crash or a disk can damage.
#include <cinttypes>
#include <cstdio>
#include <set>
#include <sstream>

#include "cuda/jit/disk_cache.hpp"
#include "fuzz/targets.hpp"
#include "jobs/journal.hpp"

namespace pixfuse::fuzz {
namespace {

namespace fs = std::filesystem;

fs::path journal_file() { return scratch_folder() / ".pixfuse-journal"; }

std::vector<std::string> journal_seeds() {
  fs::remove(journal_file());
  using Kind = jobs::Record::Kind;
  const std::vector<jobs::JournalEntry> entries{{"a.png", {Kind::in_place, 1, 2, 3, 4, 5}},
                                                {"odd\\\nname", {Kind::frame, 5, 6, 7, 8, 9}},
                                                {"a.png", {Kind::taken, 1, 2, 3, 4, 5}}};
  jobs::Journal(scratch_folder()).append(entries);
  const std::string field = "0000000000000007 ";
  return {file_bytes(journal_file()),
          "pixfuse journal 1\n+" + field + field + field + field + "of version 1"};
}

/// No fuzzer finds a checksum, so each line that starts with `+` is given a true one.
std::string with_true_checks(std::string_view input) {
  std::istringstream lines{std::string(input)};
  std::string text;
  for (std::string line; std::getline(lines, line); text += line + (lines.eof() ? "" : "\n")) {
    if (!line.starts_with('+')) continue;
    char check[18];
    std::snprintf(check, sizeof check, "%016" PRIx64 " ", jobs::of_text(line.substr(1)));
    line.replace(0, 1, check);
  }
  return text;
}

void parse_journal(std::string_view input) {
  put_file(journal_file(), with_true_checks(input));
  const auto names_in = [](jobs::Journal& journal) {
    std::set<std::string> names;
    journal.for_each([&](const std::string& name, const jobs::Record&) { names.insert(name); });
    return names;
  };
  jobs::Journal journal(scratch_folder());
  std::set<std::string> expected = names_in(journal);
  const jobs::JournalEntry entry{'n' + std::string(input.substr(input.size() / 2)),
                                 {jobs::Record::Kind::output, 1, 2, 3, 4, 5}};
  expected.insert(entry.name);
  journal.append({&entry, 1});
  jobs::Journal fresh(scratch_folder());
  for (jobs::Journal* reader : {&journal, &fresh}) {
    require(names_in(*reader) == expected && reader->records_of(entry.name).front() == entry.record,
            "a record with any name, after any damage, is read back and spoils no other");
  }
}

constexpr std::string_view kKey = "key";
constexpr std::string_view kValue = "a compiled kernel";

cuda::DiskCache cache() { return {scratch_folder() / "cache", 1 << 20}; }

fs::path entry_of(std::string_view value) {
  cache().store(kKey, value);
  return *fs::directory_iterator(scratch_folder() / "cache");
}

std::vector<std::string> cache_seeds() {
  return {file_bytes(entry_of(kValue)), file_bytes(entry_of("another kernel"))};
}

/// The fuzzer sees which checksum was expected, so it makes intact entries of other values too.
void parse_cache_entry(std::string_view input) {
  static const fs::path entry = entry_of(kValue);
  static const std::string intact = file_bytes(entry);
  put_file(entry, input);
  const std::optional<std::string> found = cache().find(kKey);
  require(input != intact || found == kValue, "an intact entry is found");
  fs::remove(entry);
  require(!found || file_bytes(entry_of(*found)) == input, "a damaged entry is a miss");
  fs::remove(entry);
  cache().store(kKey, input);
  require(cache().find(kKey) == input, "any value is found as it was stored");
}

}  // namespace

Target journal() { return {"journal", journal_seeds, parse_journal}; }
Target kernel_cache() { return {"cache", cache_seeds, parse_cache_entry}; }

}  // namespace pixfuse::fuzz
