// See kernels/warp.hpp.
#include <algorithm>
#include <cmath>

#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

constexpr int kSide = device::kLanes;

class WarpStage final : public StripStage {
 public:
  WarpStage(const Warp& warp, NodeId input, const Format& format)
      : StripStage({format.pixel_bytes(), kSide * format.pixel_bytes(), format.pixel_bytes(), 1,
                    kSide, kSide}),
        warp_(warp),
        input_(input),
        format_(format) {}

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("warp.hpp");
    device::WarpData data{};
    data.source = {static_cast<int>(format_.width),
                   static_cast<int>(format_.height),
                   edge_of(warp_.border.rule),
                   {}};
    follow_rows(site.domain, data);
    std::ranges::copy(warp_.border.fill, data.source.fill);
    const std::string stage =
        kernel.argument(instance("Warp", site.strips(), kernel.slot_of(input_), pixel_type(format_),
                                 literal(warp_.projection.nearest), literal(warp_.weigh_alpha),
                                 literal(is_tame(site))),
                        data);
    kernel.run(stage, site.block, kernel.argument("Projection", warp_.projection), site.output);
  }

 private:
  /// For a perspective, as they run in the middle of the result.
  void follow_rows(const Domain& result, device::WarpData& data) const {
    const auto stored_row = [&](double dx, double dy) {
      const double x = 0.5 * static_cast<double>(result.width) + dx;
      const double y = 0.5 * static_cast<double>(result.height) + dy;
      return warp_.projection.line(1, x, y) / warp_.projection.line(2, x, y);
    };
    const double across = stored_row(1, 0) - stored_row(0, 0);
    const double down = stored_row(0, 1) - stored_row(0, 0);
    data.is_steep = std::abs(across) > std::abs(down) ? 1 : 0;
    const double slope = data.is_steep != 0 ? -down / across : -across / down;
    data.slope = std::isfinite(slope) ? static_cast<int>(std::lround(256 * slope)) : 0;
  }

  /// Blocks also work a little way outside the result.
  [[nodiscard]] bool is_tame(const Site& site) const {
    scalar::Projection bound = warp_.projection;
    for (double& entry : bound.matrix) entry = std::abs(entry);
    const auto x = static_cast<double>(site.domain.width + site.work.covered.width());
    const auto y = static_cast<double>(site.domain.height + site.work.covered.height());
    return !bound.perspective && bound.line(0, x, y) < bound.kFar &&
           bound.line(1, x, y) < bound.kFar;
  }

  [[nodiscard]] double cost(int rows) const override {
    return 10 + rows * (30 + 25 * format_.channels);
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

std::unique_ptr<Stage> make_stage(const Warp& warp, const Subject& subject) {
  return std::make_unique<WarpStage>(warp, subject.input_id, subject.input);
}

}  // namespace pixfuse::cuda
