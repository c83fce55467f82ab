#include <utility>

#include "cpu/stages/buffer.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {
namespace {

/// `Apply` is called as `apply(in, out, pixels)`.
template <class Apply>
class PointStage final : public Stage {
 public:
  PointStage(StagePtr input, const Format& format, Apply apply)
      : input_(std::move(input)), pixel_bytes_(format.pixel_bytes()), apply_(apply) {}

  void start(const Strip& strip, const Region& region) override {
    input_->start(strip, region);
    pixels_ = region.columns.size();
    row_.reserve(pixels_ * pixel_bytes_);
  }

  const Byte* produce(Index y, Byte* out) override {
    apply_(input_->produce(y, row_.data()), out, pixels_);
    return out;
  }

 private:
  StagePtr input_;
  int pixel_bytes_;
  Apply apply_;
  Index pixels_ = 0;
  Buffer<Byte> row_;
};

}  // namespace

StagePtr point_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  const auto stage = [&]<class Apply>(Apply apply) -> StagePtr {
    return std::make_unique<PointStage<Apply>>(std::move(input), operation.input, apply);
  };
  const int channels = operation.input.channels;
  if (const auto* mix = std::get_if<Mix>(&operation.primitive)) {
    return stage(
        [kernel = kernels.mix, mix = *mix, channels](const Byte* in, Byte* out, Index pixels) {
          kernel(in, mix, channels, out, pixels);
        });
  }
  const Compare test = for_bytes(std::get<Compare>(operation.primitive));
  return stage([kernel = kernels.compare, test, channels](const Byte* in, Byte* out, Index pixels) {
    kernel(in, static_cast<Byte>(test.level), test.invert, out, pixels * channels);
  });
}

}  // namespace pixfuse::cpu
