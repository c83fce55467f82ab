#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "video/module/av.hpp"

namespace pixfuse::video {

inline constexpr std::string_view kCannotWrite = "it cannot be written";

/// Where a muxer's bytes go: a file that is already open, or memory.
class Output {
 public:
  /// With no file, everything is held.
  explicit Output(std::FILE* file);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  [[nodiscard]] AVIOContext& io() const { return *io_; }
  [[nodiscard]] bool can_seek() const { return io_->seekable != 0; }
  [[nodiscard]] std::int64_t position() const { return avio_tell(io_.get()); }

  void append(std::string_view bytes);
  /// Overwrites earlier bytes, and comes back to the end.
  void patch(std::int64_t at, std::string_view bytes);
  /// Throws if this or any earlier write has failed.
  void flush();

  /// From now on, what is appended stays in memory, and changes to earlier bytes are ignored.
  void hold();
  /// Gives what was held, and goes back to where it began.
  std::string release();

 private:
  int write(const std::uint8_t* data, int size) noexcept;

  std::FILE* file_;
  std::int64_t at_ = 0;  ///< Where the next `write` goes.
  std::optional<std::int64_t> held_from_;
  std::string held_;
  Io io_;
};

}  // namespace pixfuse::video
