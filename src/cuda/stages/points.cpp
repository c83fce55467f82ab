// See kernels/points.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {
namespace {

using device::u32;

device::MixData data_of(const Mix& mix) {
  const auto doubled = [&](int channel) -> u32 {
    if (channel < 0 || channel >= kMaxChannels) return 0;
    // A lone weight of 2^16 does not fit, but one less rounds every byte to the same result.
    return std::min(2 * mix.weights[channel], 0xffff);
  };
  device::MixData data{};
  for (int i = 0; i <= kMaxChannels; ++i) data.pairs[i] = doubled(i - 1) | doubled(i) << 16;
  return data;
}

device::CompareData data_of(const Compare& given) {
  const Compare compare = for_bytes(given);
  const u32 level = static_cast<u32>(compare.level) * 0x01010101U;
  return {level, level & 0x7f7f7f7fU, compare.invert ? ~0U : 0U};
}

class RepackStage final : public Stage {
 public:
  explicit RepackStage(int channels) : channels_(channels) {}

  [[nodiscard]] StripShape shape() const override {
    return {device::kWordBytes, device::kLanes, 1, 32};
  }

  [[nodiscard]] double cost(int rows) const override { return 10 + (channels_ + 1) * rows; }

  [[nodiscard]] Region reads(const Region& covered) const override {
    return {covered.left * channels_, covered.top, covered.right * channels_, covered.bottom};
  }

  std::string write(KernelWriter& /*kernel*/, const std::string& strips,
                    int /*rows*/) const override {
    return instance("Repack", strips) + "()";
  }

 private:
  int channels_;
};

}  // namespace

std::unique_ptr<Stage> repack_stage(int channels) {
  return std::make_unique<RepackStage>(channels);
}

double cost_of(Points points) {
  double cost = 0;
  for (const plan::Operation& point : points) {
    const int channels = point.input.channels;
    cost = std::holds_alternative<Mix>(point.primitive)
               ? cost * channels + 2 * round_up(channels, 2) + 3
               : cost + 5;
  }
  return cost;
}

std::string write_points(KernelWriter& kernel, Points points) {
  std::string list;
  for (const plan::Operation& point : points) {
    if (!list.empty()) list += ", ";
    if (const auto* mix = std::get_if<Mix>(&point.primitive)) {
      list += kernel.argument(instance("Mix", point.input.channels), data_of(*mix));
    } else {
      list += kernel.argument("Compare", data_of(std::get<Compare>(point.primitive)));
    }
  }
  return concat("compose(", list, ')');
}

}  // namespace pixfuse::cuda
