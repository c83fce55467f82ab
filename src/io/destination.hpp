#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <vector>

#include "io/pending_file.hpp"
#include "io/stream.hpp"

namespace pixfuse::io {

/// Where a file is going. Encoders get a stream that can seek, and nothing arrives before `commit`:
/// what is meant for a pipe waits in a temporary file.
class Destination {
 public:
  explicit Destination(const std::filesystem::path& path);
  explicit Destination(std::vector<std::byte>& bytes);
  explicit Destination(std::ostream& stream);

  [[nodiscard]] std::FILE* file() const { return spool_ ? spool_.get() : pending_->file(); }

  void commit(bool sync);

 private:
  void open_spool(bool in_memory);
  void deliver(const void* bytes, std::size_t count);

  // One of these three is set.
  std::optional<PendingFile> pending_;
  std::vector<std::byte>* bytes_ = nullptr;
  std::ostream* stream_ = nullptr;

  std::vector<std::byte> spooled_;  ///< What `spool_` holds, if it is in memory.
  File spool_;
};

}  // namespace pixfuse::io
