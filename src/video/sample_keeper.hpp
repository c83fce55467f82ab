// Pipelines work in RGB, which lacks some of YUV's colours: whites above the legal range, and
// saturated colours at the edges of subsampled chroma. A clip that is replaced must not lose them
// unnoticed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pixfuse/image.hpp"
#include "video/geometry.hpp"
#include "video/picture.hpp"

namespace pixfuse::video {

struct Progress;

/// Where a pipeline only moves whole pixels, as flips, quarter turns, crops and pads do, this moves
/// the source's own samples along. Otherwise it finds out whether the way through RGB lost any.
class SampleKeeper {
 public:
  struct Settings {
    std::shared_ptr<const Progress> source;
    std::optional<Transform> transform;  ///< From the frames that the reader gives to the results.
    PictureFormat target;                ///< What the encoder takes.
    bool is_lossless = false;            ///< A lossy encoder changes samples anyway.
    int threads = 0;
  };

  explicit SampleKeeper(Settings settings) : settings_(std::move(settings)) {}

  /// `result` is in host memory, and was made from the frame that the source gave last. Empty if it
  /// has to be converted as any image is.
  std::optional<Picture> picture_for(const ConstView& result);

  /// The first that any frame has met, as a noun phrase.
  [[nodiscard]] const std::optional<std::string>& loss() const { return loss_; }

 private:
  [[nodiscard]] bool survives_rgb(const Picture& picture);

  Settings settings_;
  std::optional<std::string> loss_;
  // Memory for each of the pictures and images on the way.
  PicturePool targets_;
  PicturePool unsubsampled_;
  PicturePool returned_;
  std::optional<Image> source_image_;
  std::optional<Image> moved_image_;
};

}  // namespace pixfuse::video
