// Compiled kernels, kept between processes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pixfuse::cuda {

/// A file for each entry, named by a hash of the format version and the key. It holds a checksum of
/// the name and the value, and then the value. Any number of processes may share a folder.
///
/// Trouble with the disk is never an error: a damaged entry is a miss, and an entry that cannot be
/// written is not kept.
class DiskCache {
 public:
  /// With an empty path or no capacity, nothing is kept.
  DiskCache(std::filesystem::path folder, std::uint64_t capacity_bytes);

  /// From PIXFUSE_CACHE_DIR and PIXFUSE_CACHE_SIZE; by default 1 GiB in the user's cache folder.
  static DiskCache from_environment();

  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// Then removes the least recently used entries, down to the capacity. A value that could never
  /// fit is passed over.
  void store(std::string_view key, std::string_view value) const;

 private:
  void trim() const;

  std::filesystem::path folder_;
  std::uint64_t capacity_bytes_;
};

}  // namespace pixfuse::cuda
