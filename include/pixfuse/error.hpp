#pragma once

#include <stdexcept>
#include <string>

namespace pixfuse {

/// Every failure of the library. `what()` names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  enum class Category {
    pipeline,     ///< The pipeline is wrong, in itself or for this kind of image.
    argument,     ///< Another argument is wrong: mismatched views, an unknown device name.
    unsupported,  ///< The input is valid, but of a kind that this version does not process.
    limit,        ///< A stated limit, or the memory or disk space at hand, would be exceeded.
    file,         ///< A file cannot be read or written, or is damaged.
    device,       ///< A GPU is missing or has failed.
    internal,     ///< A fault in pixfuse.
  };

  /// A cause within the category, for a program that acts on it.
  enum class Code {
    other,
    missing_file,
    not_permitted,
    disk_full,
    out_of_memory,
    out_of_gpu_memory,
    channels_not_held,  ///< The file's format has no place for two or four channels without alpha.
  };

  Error(Category category, const std::string& message, Code code = Code::other)
      : std::runtime_error(message), category_(category), code_(code) {}

  [[nodiscard]] Category category() const noexcept { return category_; }
  [[nodiscard]] Code code() const noexcept { return code_; }

  /// The same error in other words, such as with a file's name before them.
  [[nodiscard]] Error reworded(const std::string& message) const {
    return {category_, message, code_};
  }

 private:
  Category category_;
  Code code_;
};

}  // namespace pixfuse
