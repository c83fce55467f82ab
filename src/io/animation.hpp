// The canvas on which the frames of an animated PNG or WebP are laid, one over the other.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "pixfuse/image.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

class Animation {
 public:
  /// What becomes of a frame's area before the next frame.
  enum class Disposal { keep, clear, restore };

  struct Frame {
    Region area;
    double duration = 0;
    Disposal disposal = Disposal::keep;
    bool blends = false;
    std::int64_t data_start = 0;  ///< In the file.
  };

  /// The canvas as a viewer shows it at that frame, until the next call. `decode` gives a frame's
  /// own pixels, with the channels of `format`.
  ConstView play(std::int64_t page, const Format& format,
                 const std::function<Image(const Frame&)>& decode);

  /// Each must lie within the canvas.
  std::vector<Frame> frames;

 private:
  View area_of(const Frame& frame);

  std::optional<Image> canvas_;   ///< It shows the frame before `next_`.
  std::optional<Image> covered_;  ///< What that frame hides, if that is to be restored.
  std::int64_t next_ = 0;
};

}  // namespace pixfuse::io
