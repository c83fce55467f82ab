#pragma once

#include <string>
#include <vector>

#include "pipeline_argument.hpp"
#include "pixfuse/pixfuse.hpp"

namespace pixfuse::cli {

/// A command's pipeline, with a value for each of its variables.
class LoadedPipeline {
 public:
  /// Refuses a `$name` that has no setting, and a setting that has no `$name`.
  LoadedPipeline(const std::string& argument, const std::vector<std::string>& settings,
                 Options options, ArrayLayout layout = ArrayLayout::automatic);

  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
  /// Its variables refer to images that this object owns.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const ImageFiles& image_files() const { return image_files_; }

 private:
  void take(const std::string& setting);
  [[nodiscard]] bool is_set(const std::string& name) const;

  ImageFiles image_files_;
  Pipeline pipeline_;
  Options options_;
  std::vector<Image> images_;
};

}  // namespace pixfuse::cli
