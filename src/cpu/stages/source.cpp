#include "cpu/stages/source.hpp"

#include <algorithm>
#include <utility>

#include "cpu/stages/paint.hpp"

namespace pixfuse::cpu {
namespace {

plan::Addressing addressing_of(const plan::Pass& pass) {
  for (const plan::Operation& operation : pass.operations) {
    const auto border = padding(operation.primitive);
    if (border && border->rule == BorderRule::wrap) return pass.addressing.padded(*border);
  }
  return pass.addressing;
}

class GatherStage final : public Stage {
 public:
  GatherStage(const Source& source, const Kernels& kernels) : source_(source), kernels_(kernels) {}

  void start(const Strip& strip, const Region& /*region*/) override {
    first_row_ = reinterpret_cast<const Byte*>(strip.input.data());
    pitch_ = strip.input.pitch();
    columns_ = &source_.columns[strip.column];
  }

  const Byte* produce(Index y, Byte* out) override {
    const Index stored = source_.addressing.row(y);
    return stored < 0 ? out : columns_->gather(first_row_ + stored * pitch_, out, kernels_);
  }

 private:
  const Source& source_;
  const Kernels& kernels_;
  const Byte* first_row_ = nullptr;
  Index pitch_ = 0;
  const ColumnMap* columns_ = nullptr;
};

class FillStage final : public Stage {
 public:
  FillStage(StagePtr input, const Source& source, int channels)
      : input_(std::move(input)), source_(source), channels_(channels) {}

  void start(const Strip& strip, const Region& region) override {
    input_->start(strip, region);
    columns_ = &source_.columns[strip.column];
    pixels_ = region.columns.size();
  }

  const Byte* produce(Index y, Byte* out) override {
    const std::int32_t row_code = source_.addressing.row(y);
    // The stages before keep nothing from row to row, so a row may be passed over. They return
    // another place than `out` only for an unbroken run, which has no fills.
    const Byte* row = row_code < 0 ? out : input_->produce(y, out);
    if (row_code < 0) paint(source_.addressing.fill(row_code), channels_, out, pixels_);
    for (const auto& [pixels, code] : columns_->fills()) {
      if (code >= row_code) continue;
      paint(source_.addressing.fill(code), channels_, out + pixels.begin * channels_,
            pixels.size());
    }
    return row;
  }

 private:
  StagePtr input_;
  const Source& source_;
  int channels_;
  const ColumnMap* columns_ = nullptr;
  Index pixels_ = 0;
};

}  // namespace

Source::Source(const plan::Pass& pass, std::span<const Span> strips)
    : addressing(addressing_of(pass)) {
  for (Span span : strips) {
    for (auto each = pass.operations.rbegin(); each != pass.operations.rend(); ++each) {
      span = Footprint(*each).x.needed(span);
    }
    columns.emplace_back(addressing, pass.input, span);
  }
}

StagePtr gather_stage(const Source& source, const Kernels& kernels) {
  return std::make_unique<GatherStage>(source, kernels);
}

StagePtr fill_stage(StagePtr input, const Source& source, int channels) {
  return std::make_unique<FillStage>(std::move(input), source, channels);
}

}  // namespace pixfuse::cpu
