#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "pixfuse/io.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::cli {

/// Suits a pipeline that starts with `resize` to an image that was shrunk while it was decoded.
/// Many threads may use one.
///
/// `resize scale=0.1` would shrink such a draft too far, and `long=512` could round its other side
/// differently. So the step is given the size that it would have made of the whole image.
class Drafts {
 public:
  struct Draft {
    Size least;  ///< For the decoder.
    Pipeline pipeline;
  };

  explicit Drafts(const Pipeline& pipeline);

  /// Whether the pipeline starts with `resize`, apart from steps that only change colours.
  [[nodiscard]] bool apply() const { return !resize_.empty(); }

  /// Nothing unless the pipeline shrinks an image of this format enough.
  [[nodiscard]] std::optional<Draft> of(const Format& whole, const Options& options) const;

 private:
  // The pipeline's text, in three parts.
  std::string before_;
  std::string resize_;
  std::string after_;
  Pipeline up_to_resize_;

  mutable std::mutex mutex_;
  mutable std::map<std::string, Pipeline> parsed_;  ///< By text. Each remembers its plans.
};

}  // namespace pixfuse::cli
