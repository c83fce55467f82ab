#pragma once

#include <string>
#include <vector>

#include "pipeline_argument.hpp"
#include "pixfuse/pixfuse.hpp"

namespace pixfuse::cli {

/// A command's pipeline, with a value for each of its variables.
class LoadedPipeline {
 public:
  /// Refuses a `$name` that has no setting, and a setting that has no `$name`. `inputs` says how
  /// the command's inputs are read, which operands follow as far as they can.
  LoadedPipeline(const std::string& argument, const std::vector<std::string>& settings,
                 Options options, const ReadOptions& inputs = {});

  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
  /// Its variables refer to images that this object owns.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const ImageFiles& image_files() const { return image_files_; }
  [[nodiscard]] const std::map<std::string, Stack>& image_stacks() const { return image_stacks_; }

 private:
  void check_all_set() const;
  void take(const std::string& setting);
  [[nodiscard]] bool is_set(const std::string& name) const;

  ImageFiles image_files_;
  Pipeline pipeline_;
  Options options_;
  std::vector<Image> images_;
  std::map<std::string, Stack> image_stacks_;
};

}  // namespace pixfuse::cli
