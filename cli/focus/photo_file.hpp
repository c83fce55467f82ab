#pragma once

#include <memory>
#include <string>

#include "inputs.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::cli {

/// Prints what was passed over or could not be listed. Throws if that leaves no file.
Status report_listing(const InputList& inputs);

/// An image file that can be opened more than once, even if it is standard input or a pipe.
class PhotoFile {
 public:
  explicit PhotoFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_video() const;
  /// The reader must not outlive this object.
  [[nodiscard]] Reader open(const ReadOptions& options) const;
  [[nodiscard]] std::string bytes() const;

 private:
  std::string path_;
  std::shared_ptr<const std::string> piped_;
};

}  // namespace pixfuse::cli
