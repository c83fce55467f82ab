#include "cuda/jit/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <tuple>
#include <utility>
#include <vector>

#include "core/fail.hpp"

namespace pixfuse::cuda {
namespace {

namespace fs = std::filesystem;

constexpr XXH64_hash_t kFormatVersion = 1;
constexpr std::size_t kDigestLength = 32;
constexpr std::string_view kExtension = ".kernel";
constexpr std::uint64_t kLargestEntry = std::uint64_t{64} << 20;

/// 128 bits, in hexadecimal.
std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), kFormatVersion);
  std::string text;
  for (const std::uint64_t half : {hash.high64, hash.low64}) {
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[half >> shift & 15];
  }
  return text;
}

std::string file_name(std::string_view key) { return concat(digest(key), kExtension); }

/// Also true of what a killed writer left behind. Nothing else in the folder is ever removed.
bool is_ours(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kDigestLength &&
         name.substr(kDigestLength).starts_with(kExtension);
}

/// New entries need this too: a write is stamped by a coarser clock, which can make it seem older
/// than an earlier use.
void mark_as_used(const fs::path& file) {
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path folder_from_environment() {
  if (const auto named = variable("PIXFUSE_CACHE_DIR"); !named.empty()) return named;
  if (const fs::path base = variable("XDG_CACHE_HOME"); base.is_absolute()) return base / "pixfuse";
  if (const fs::path home = variable("HOME"); home.is_absolute()) return home / ".cache/pixfuse";
  return {};
}

std::uint64_t capacity_from_environment() {
  const std::string_view text = variable("PIXFUSE_CACHE_SIZE");
  if (text.empty()) return std::uint64_t{1} << 30;
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::string_view unit = text.substr(end - text.data());
  const int shift = unit.empty() ? 0 : unit == "K" ? 10 : unit == "M" ? 20 : unit == "G" ? 30 : -1;
  if (error != std::errc() || shift < 0 || count > UINT64_MAX >> shift) {
    fail(Category::argument, "PIXFUSE_CACHE_SIZE must be a number of bytes, with an optional K, M ",
         "or G, not '", text, "'");
  }
  return count << shift;
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::uint64_t capacity_bytes)
    : folder_(capacity_bytes > 0 ? std::move(folder) : fs::path()),
      capacity_bytes_(capacity_bytes) {}

DiskCache DiskCache::from_environment() {
  return {folder_from_environment(), capacity_from_environment()};
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string name = file_name(key);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(folder_ / name, error);
  if (error || size < kDigestLength || size > kLargestEntry) return std::nullopt;

  std::string entry(size, '\0');
  std::ifstream(folder_ / name, std::ios::binary).read(entry.data(), std::ssize(entry));
  std::string value = entry.substr(kDigestLength);
  if (!entry.starts_with(digest(name + value))) return std::nullopt;
  mark_as_used(folder_ / name);
  return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  const std::uint64_t size = kDigestLength + value.size();
  if (folder_.empty() || size > std::min(capacity_bytes_, kLargestEntry)) return;
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);

  const std::string name = file_name(key);
  const std::string entry = concat(digest(concat(name, value)), value);
  std::string draft = folder_ / (name + ".XXXXXX");
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const bool written = ::write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !written || rename(draft.c_str(), (folder_ / name).c_str()) != 0) {
    unlink(draft.c_str());
  }
  mark_as_used(folder_ / name);
  trim();
}

void DiskCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; !error && file != end;
       file.increment(error)) {
    if (!is_ours(file->path().filename().native())) continue;
    std::error_code vanished;
    const std::uintmax_t size = file->file_size(vanished);
    if (vanished) continue;
    entries.emplace_back(file->last_write_time(vanished), size, file->path());
    total += size;
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [used, size, path] : entries) {
    if (total <= capacity_bytes_) break;
    fs::remove(path, error);
    total -= size;
  }
}

}  // namespace pixfuse::cuda
