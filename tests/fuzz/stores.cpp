// The files that pixfuse keeps for itself, which a crash or a disk can damage.
#include <cinttypes>
#include <cstdio>
#include <sstream>

#include "cuda/jit/disk_cache.hpp"
#include "fuzz/targets.hpp"
#include "run/journal.hpp"

namespace pixfuse::fuzz {
namespace {

namespace fs = std::filesystem;

fs::path journal_file() { return scratch_folder() / ".pixfuse-journal"; }

std::vector<std::string> journal_seeds() {
  fs::remove(journal_file());
  const cli::Journal journal(scratch_folder());
  journal.append({{"a.png", {1, 2, 0, 4}}, {"odd\\\nname", {5, 6, 7, 0}}});
  journal.append({{"a.png", {}}});
  return {file_bytes(journal_file())};
}

/// No fuzzer finds a checksum, so each line that starts with `+` is given a true one.
std::string with_true_checks(std::string_view input) {
  std::istringstream lines{std::string(input)};
  std::string text;
  for (std::string line; std::getline(lines, line); text += line + (lines.eof() ? "" : "\n")) {
    if (!line.starts_with('+')) continue;
    char check[18];
    std::snprintf(check, sizeof check, "%016" PRIx64 " ", cli::of_text(line.substr(1)));
    line.replace(0, 1, check);
  }
  return text;
}

void parse_journal(std::string_view input) {
  put_file(journal_file(), with_true_checks(input));
  const cli::Journal journal(scratch_folder());
  cli::Records expected = journal.load();
  const std::string name = 'n' + std::string(input.substr(input.size() / 2));
  expected[name] = {1, 2, 3, 4};
  journal.append({{name, expected[name]}});
  const cli::Records found = journal.load();
  require(found.size() == expected.size() && found.contains(name) && found.at(name).content == 4,
          "a record with any name, after any damage, is read back and spoils no other");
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
