#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pixfuse::jobs {

/// A path whose file name has `%d`, or a padded form such as `%04d`, for a frame's number. Only the
/// last of these counts, and any other `%` is just a character.
class NumberedName {
 public:
  static std::optional<NumberedName> parse(const std::string& path);

  [[nodiscard]] std::string of(std::int64_t frame) const;
  /// The frame that has this path, if any.
  [[nodiscard]] std::optional<std::int64_t> frame_of(std::string_view path) const;

  /// The path without the frame's number, and any digits that touch it.
  [[nodiscard]] std::string without_number() const;

 private:
  std::string before_;
  std::size_t digits_ = 0;
  std::string after_;
};

}  // namespace pixfuse::jobs
