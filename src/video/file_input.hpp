#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/stream.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

/// The name that stands for standard input or output.
inline constexpr std::string_view kStandardStream = "-";

/// Reads a file or a pipe as its bytes come, so that a pipe is never held whole.
class FileInput final : public Input {
 public:
  explicit FileInput(const std::filesystem::path& path);
  /// Keeps a copy of them.
  explicit FileInput(std::span<const std::byte> bytes);
  /// Another reader of the same open file, from its start. Not for a pipe.
  FileInput(const FileInput& other);

  /// Consumes nothing. Call it before any `read`.
  bool starts_with(std::string_view text);

  std::int64_t read(std::span<std::byte> into) override;
  [[nodiscard]] std::optional<std::int64_t> size() const override { return size_; }
  void seek(std::int64_t position) override { position_ = position; }
  void cancel() override { cancelled_ = true; }

 private:
  std::int64_t read_pipe(std::span<std::byte> into);

  std::shared_ptr<std::FILE> file_;
  std::shared_ptr<const std::vector<std::byte>> bytes_;  ///< In place of a file.
  std::optional<std::int64_t> size_;
  std::int64_t position_ = 0;
  std::string peeked_;  ///< The first bytes of a pipe.
  std::atomic<bool> cancelled_ = false;
};

}  // namespace pixfuse::video
