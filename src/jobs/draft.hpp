#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "pixfuse/io.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::jobs {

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

  /// The options must outlive it.
  Drafts(const Pipeline& pipeline, const Options& options);

  /// Whether the pipeline starts with `resize`, apart from steps that only change colours.
  [[nodiscard]] bool apply() const { return up_to_resize_.has_value(); }

  /// Nothing unless the pipeline shrinks an image of this format enough.
  [[nodiscard]] std::optional<Draft> of(const Format& whole) const;

 private:
  const Options& options_;
  std::optional<Pipeline> up_to_resize_;
  // The steps around the new `resize`, and how it filters.
  Pipeline before_;
  Pipeline after_;
  Parameters filter_;

  mutable std::mutex mutex_;
  /// By the size of the result. Each remembers its plans.
  mutable std::map<std::pair<std::int64_t, std::int64_t>, Pipeline> made_;
};

}  // namespace pixfuse::jobs
