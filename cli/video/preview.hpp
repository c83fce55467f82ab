#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "pixfuse/image.hpp"
#include "pixfuse/pipeline.hpp"
#include "pixfuse/video.hpp"
#include "video/trace.hpp"

namespace pixfuse::cli {

/// The window of `live`:
///
///   original | result     a mistake is laid over their top
///   trace                 of a measurement
///   status
///   caption
class Preview {
 public:
  struct Scene {
    ConstView original;
    ConstView result;
    const Trace& trace;
    std::string_view status;
    std::string_view caption;
    std::string_view mistake;
  };

  /// Large enough to show both pixel for pixel, if the screen is.
  Preview(const Format& original, const Format& result, bool has_trace, int threads);

  /// Throws if such a result cannot be shown.
  static void check(const Format& result);

  void show(const Scene& scene);
  std::optional<char> key() { return window_.key(); }

 private:
  struct Panel {
    Format from;
    Format to;
    Prepared steps;
  };

  void place(std::optional<Panel>& panel, const ConstView& image, const Region& box);

  int threads_;
  VideoWindow window_;
  std::optional<Image> canvas_;
  std::array<std::optional<Panel>, 2> panels_;
};

}  // namespace pixfuse::cli
