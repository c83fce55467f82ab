#pragma once

#include <optional>

#include "pixfuse/image.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::video {

/// Brings frames of one format, from any device, into host memory and into the form that an
/// encoder or the screen takes. Its images are made once.
class Adapter {
 public:
  /// The result is interleaved and in RGB order, with these channels (1, 3, or 4 with alpha) and of
  /// this type. Alpha that is not wanted is laid over white.
  Adapter(const Format& input, int channels, Type type, int threads);

  [[nodiscard]] const Format& input() const { return input_; }
  /// Valid until the next call; `frame` itself if that will do.
  ConstView operator()(const ConstView& frame);

 private:
  Format input_;
  int channels_;
  Type type_;
  int threads_;
  std::optional<Prepared> steps_;
  std::optional<Image> on_host_;
  std::optional<Image> result_;
};

/// Whether it has one channel, alpha aside. Throws if it has neither one nor three.
bool is_gray(const Format& format);

}  // namespace pixfuse::video
