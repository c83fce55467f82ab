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

  Error(Category category, const std::string& message)
      : std::runtime_error(message), category_(category) {}

  [[nodiscard]] Category category() const noexcept { return category_; }

 private:
  Category category_;
};

}  // namespace pixfuse
