// See kernels/warp.hpp.
#include <algorithm>

#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

class WarpStage final : public StripStage {
 public:
  WarpStage(const Warp& warp, NodeId input, const Format& format)
      : StripStage(
            {format.pixel_bytes(), 8 * format.pixel_bytes(), format.pixel_bytes(), 1, 4, 32}),
        warp_(warp),
        input_(input),
        format_(format) {}

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("warp.hpp");
    device::WarpData data{static_cast<int>(format_.width),
                          static_cast<int>(format_.height),
                          edge_of(warp_.border.rule),
                          {}};
    std::ranges::copy(warp_.border.fill, data.fill);
    const std::string stage =
        kernel.argument(instance("Warp", site.strips(), kernel.slot_of(input_), pixel_type(format_),
                                 literal(warp_.projection.nearest), literal(warp_.weigh_alpha)),
                        data);
    kernel.run(stage, site.block, kernel.argument("Projection", warp_.projection), site.output);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    return 10 + rows / 4.0 * (50 + 25 * format_.channels);
  }

  /// What a turned block reads must stay in the cache, and a square one reads the least.
  void complete(Work& work) const override {
    const double aspect =
        static_cast<double>(work.covered.width()) / pixel_bytes() / work.covered.height();
    work.cost *= 1 + 0.03 * (aspect + 1 / aspect);
  }

  Warp warp_;
  NodeId input_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> warp_stage(const Warp& warp, NodeId input, const Format& format) {
  return std::make_unique<WarpStage>(warp, input, format);
}

}  // namespace pixfuse::cuda
