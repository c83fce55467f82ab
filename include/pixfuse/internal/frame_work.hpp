#pragma once

#include <optional>

#include "pixfuse/options.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::jobs {

/// A pipeline's work on frames of one format, in host memory. `auto` chooses their device as it
/// does in any call of `Pipeline::run`. Many threads may run it at once.
class FrameWork {
 public:
  /// Throws if the pipeline does not suit the format. Unless `stores`, a measurement keeps no
  /// image. The images of the options' variables must outlive it.
  FrameWork(const Pipeline& pipeline, Options options, const Format& input, bool stores);

  [[nodiscard]] const Format& input_format() const { return input_; }
  [[nodiscard]] const Format& output_format() const { return output_; }
  [[nodiscard]] bool measures() const { return pipeline_.measures(); }
  /// Whether `run` needs an image to fill.
  [[nodiscard]] bool stores() const { return stores_; }
  /// Whether that would only be a copy of the frame.
  [[nodiscard]] bool only_copies() const { return only_copies_; }
  /// What a run needs besides the two.
  [[nodiscard]] std::int64_t scratch_bytes() const { return scratch_bytes_; }

  /// Refuses an operand that has neither one frame, nor this many.
  void check_operands(std::int64_t frames) const;

  /// `index` picks the frame of any operand that has several. `threads`, unless it is 0, replaces
  /// that of the options on the CPU.
  std::optional<Measurements> run(const ConstView& frame, std::int64_t index,
                                  const std::optional<View>& result, int threads = 0) const;

 private:
  Pipeline pipeline_;
  Options options_;
  Format input_;
  Format output_;
  bool stores_;
  bool only_copies_ = false;
  std::int64_t scratch_bytes_ = 0;
};

/// The steps that bring an image to the size and type of `to`, which is gray or RGB. It keeps its
/// shape, on black.
Pipeline fitting(const Format& from, const Format& to);

}  // namespace pixfuse::jobs
