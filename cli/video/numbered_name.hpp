#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pixfuse::cli {

/// A path whose file name has `%d`, or a padded form such as `%04d`, for a frame's number. Only the
/// last of these counts, and any other `%` is just a character.
class NumberedName {
 public:
  static std::optional<NumberedName> parse(const std::string& path);

  [[nodiscard]] std::string of(std::int64_t frame) const;
  /// The files that already have the name of some frame.
  [[nodiscard]] std::vector<std::string> existing() const;

 private:
  std::string before_;
  std::size_t digits_ = 0;
  std::string after_;
};

}  // namespace pixfuse::cli
