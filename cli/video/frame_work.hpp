#pragma once

#include <cstdint>
#include <optional>

#include "loaded_pipeline.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::cli {

/// A pipeline that is prepared for frames of one format, with the memory for what it gives. The
/// `LoadedPipeline` must outlive it.
class FrameWork {
 public:
  /// Unless `stores`, a measurement keeps no image.
  FrameWork(const LoadedPipeline& loaded, const Format& input, bool stores);

  [[nodiscard]] const Format& input_format() const { return input_; }
  [[nodiscard]] Format output_format() const { return prepared_.output_format(); }
  [[nodiscard]] bool measures() const { return !measurements_.names.empty(); }

  /// `index` picks the frame of any operand that has several.
  void run(const ConstView& frame, std::int64_t index);

  // Of the last run.
  [[nodiscard]] ConstView image() const { return image_->view(); }
  [[nodiscard]] const Measurements& measurements() const { return measurements_; }

 private:
  const Variables& variables_;
  Format input_;
  Prepared prepared_;
  RunOptions operands_;
  std::optional<Image> image_;
  Measurements measurements_;
};

/// The steps that bring an image to the size and type of `to`, which is gray or RGB. It keeps its
/// shape, on black.
Pipeline fitting(const Format& from, const Format& to);

}  // namespace pixfuse::cli
