#pragma once

#include <utility>

#include "cpu/stages/rows/buffer.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// The input of a point: the stage before, and room for one row of it.
class InputRow {
 public:
  InputRow(StagePtr input, Index pixel_bytes)
      : input_(std::move(input)), pixel_bytes_(pixel_bytes) {}

  /// A second input may be absent. Its rows are then null.
  explicit operator bool() const { return input_ != nullptr; }

  void start(const Frame& frame, const Region& region) {
    if (!input_) return;
    input_->start(frame, region);
    if (!input_->gives_rows_in_place()) row_.reserve(region.columns.size() * pixel_bytes_);
  }

  /// Good until the next.
  const Byte* row(Index y) { return input_ ? input_->produce(y, row_.data()) : nullptr; }

  [[nodiscard]] Index pixel_bytes() const { return pixel_bytes_; }

 private:
  StagePtr input_;
  Index pixel_bytes_;
  Buffer<Byte> row_;
};

}  // namespace pixfuse::cpu
