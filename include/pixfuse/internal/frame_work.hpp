#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "pixfuse/options.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::jobs {

/// Which frame to take of operands that have several, by their names.
using OperandFrames = std::map<std::string, std::int64_t>;

/// A pipeline's work on frames of one format, in host memory. `auto` chooses their device as it
/// does in any call of `Pipeline::run`. Many threads may run it at once.
class FrameWork {
 public:
  /// Throws if the pipeline does not suit the format. Unless `stores`, a pipeline that
  /// measures gives no image. The images of the options' variables must outlive it.
  FrameWork(const Pipeline& pipeline, Options options, const Format& input, bool stores);

  [[nodiscard]] const Format& input_format() const { return input_; }
  /// Of the images that `run` fills, in the order of the steps.
  [[nodiscard]] const std::vector<Format>& image_formats() const { return image_formats_; }
  /// For a frame whose samples have told more of their meaning than its header did. Throws if the
  /// pipeline does not suit that.
  [[nodiscard]] std::vector<Format> image_formats(const Format& frame) const;
  /// Whether its one result would only be a copy of the frame.
  [[nodiscard]] bool only_copies() const { return only_copies_; }
  /// What a run needs besides the frame and the images.
  [[nodiscard]] std::int64_t scratch_bytes() const { return scratch_bytes_; }

  /// `index` picks the frame of any operand that has several, and is not among the `chosen`.
  /// `threads`, unless it is 0, replaces that of the options on the CPU.
  std::vector<Measurements> run(const ConstView& frame, std::int64_t index,
                                std::span<const View> images, int threads = 0,
                                const OperandFrames& chosen = {}) const;

  // For a caller who runs many frames as one batch.

  /// With only the outputs that are wanted.
  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
  [[nodiscard]] bool stores_measured() const { return options_.store_measured; }
  /// For these images, and for values on the host, for which it makes room in `measurements`.
  [[nodiscard]] Targets targets(std::span<const View> images,
                                std::vector<Measurements>& measurements) const;

 private:
  Pipeline pipeline_;
  Options options_;
  Format input_;
  std::vector<ResultFormat> results_;
  std::vector<Format> image_formats_;
  bool only_copies_ = false;
  std::int64_t scratch_bytes_ = 0;
};

/// The steps that bring an image to the size and type of `to`, which is gray or RGB. It keeps its
/// shape, on black.
Pipeline fitting(const Format& from, const Format& to);

}  // namespace pixfuse::jobs
