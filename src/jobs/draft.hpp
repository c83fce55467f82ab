#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "pixfuse/io.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::jobs {

/// Suits a pipeline whose branches all start with `resize` to an image that was shrunk while it was
/// decoded. Many threads may use one.
///
/// `resize scale=0.1` would shrink such a draft too far, and `long=512` could round its other side
/// differently. So each step is given the size that it would have made of the whole image.
class Drafts {
 public:
  struct Draft {
    Size least;  ///< For the decoder.
    Pipeline pipeline;
  };

  /// The options must outlive it.
  Drafts(const Pipeline& pipeline, const Options& options);

  /// Whether only `resize` looks at the input, apart from steps that only change colours.
  [[nodiscard]] bool apply() const { return !resizes_.empty(); }

  /// Nothing unless the pipeline shrinks an image of this format enough.
  [[nodiscard]] std::optional<Draft> of(const Format& whole) const;

 private:
  /// A step that takes an image of the input's size.
  struct Resize {
    std::size_t index;  ///< Among the pipeline's steps.
    Pipeline up_to_it;
    Parameters filter;
    bool fits;
  };
  using Sizes = std::vector<std::pair<std::int64_t, std::int64_t>>;

  [[nodiscard]] Pipeline with_sizes(const Sizes& sizes) const;

  Pipeline pipeline_;
  const Options& options_;
  std::vector<Resize> resizes_;

  mutable std::mutex mutex_;
  /// By the size that each `resize` gives. Each remembers its plans.
  mutable std::map<Sizes, Pipeline> made_;
};

}  // namespace pixfuse::jobs
