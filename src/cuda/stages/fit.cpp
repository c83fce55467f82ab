// See kernels/fit.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

class FitStage final : public Stage {
 public:
  /// It reads the frames of `stored` if that is given, and else the launch's sources.
  FitStage(const Fit& fit, const Format& input, const Format& result, std::optional<NodeId> stored)
      : fit_(fit), input_(input), result_(result), stored_(stored) {}

  /// The ratios must not change the kernel, so the costs are those of halving both sides.
  [[nodiscard]] Work plan(const Region& needed, double /*points_cost*/) const override {
    constexpr double kCostOfPlanning = 1500;
    constexpr double kCostOfWeights = 60;
    constexpr double kCostOfSample = 18;
    const Region pixels = in_fours(needed);
    const double samples = pixels.width() * result_.channels;
    const double rows = 3.0 * pixels.height() + 2 * device::kFitBatch;
    return {.covered = pixels.in_bytes(result_.pixel_bytes()),
            .scratch_bytes = shared_bytes(pixels),
            .cost = kCostOfPlanning + kCostOfWeights * (pixels.width() + pixels.height()) / 32 +
                    kCostOfSample * samples * rows / device::kThreads,
            // A lone frame often runs so, and large blocks would leave most of the GPU idle.
            .waits = fit_.has_one_size ? 0 : pixels.width() * pixels.height() / 1024.0};
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("fit.hpp");
    const Region pixels = in_fours(site.needed);
    const std::string room = instance("FitRoom", pixels.left, pixels.top, pixels.width(),
                                      pixels.height(), between_bytes(pixels), shared_bytes(pixels));
    device::FitData data{fit_.fitting, {}};
    std::ranges::copy(bytes_of(fit_.fill, result_), data.fill);
    const std::string stage = kernel.argument(instance("Fit", form(), room), data);
    const std::string source =
        stored_ ? kernel.argument(instance("StoredFrames", kernel.slot_of(*stored_)),
                                  device::StoredFramesData{static_cast<int>(input_.width),
                                                           static_cast<int>(input_.height)})
                : kernel.sources();
    const std::string scale = concat("[&] { return ", kernel.number(fit_.scale), "; }");
    kernel.run(stage, site.block, source, scale, site.scratch, site.output);
  }

  [[nodiscard]] int argument_bytes() const override { return sizeof(device::FitData); }

 private:
  static Region in_fours(const Region& pixels) { return pixels.in_bytes(1, 4, 4); }

  /// Room for all the rows under a block, up to a ratio of about 2.
  [[nodiscard]] int between_bytes(const Region& pixels) const {
    const bool is_opencv = fit_.shape == AxisFilter::Shape::opencv_linear;
    const int pixel_bytes = result_.pixel_bytes() * (is_opencv ? 2 : 1);
    const int rows = round_up(2 * pixels.height() + 8, device::kFitBatch);
    const int least = 2 * device::kFitRows * 4 * pixel_bytes;
    return std::max(rows * pixels.width() * pixel_bytes, least);
  }

  [[nodiscard]] int shared_bytes(const Region& pixels) const {
    constexpr int kJobBytes = 192;
    const int weights =
        device::fit_weights_for(pixels.width()) + device::fit_weights_for(pixels.height());
    return between_bytes(pixels) + 8 * (device::kFitRows + pixels.width() + pixels.height()) +
           4 * weights + kJobBytes;
  }

  [[nodiscard]] std::string form() const {
    int channels = 0;
    for (int c = 0; c < result_.channels; ++c) channels |= fit_.channels[c] << 4 * c;
    const scalar::Fitting& fitting = fit_.fitting;
    const auto flips = std::count_if(
        fitting.parts, fitting.parts + fitting.parts_before,
        [](const auto& rules) { return rules.x.kind == scalar::AxisRule::Kind::flip; });
    return instance("FitForm", pixel_type(result_), input_.planar ? 0 : input_.channels, channels,
                    literal(flips % 2 == 1), static_cast<int>(fit_.shape), literal(fit_.antialias),
                    literal(fit_.weigh_alpha),
                    literal(fitting.order != scalar::PassOrder::width_first));
  }

  Fit fit_;
  Format input_;
  Format result_;
  std::optional<NodeId> stored_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const Fit& fit, const Subject& subject) {
  return std::make_unique<FitStage>(fit, subject.input, subject.graph[subject.id].format,
                                    std::nullopt);
}

std::unique_ptr<Stage> tableless_resample_stage(const Resample& resample, NodeId input,
                                                const Format& format) {
  if (std::max(most_taps(resample.x), most_taps(resample.y)) > device::kMostFitTaps) return nullptr;
  Fit fit{.shape = resample.x.shape,
          .antialias = resample.x.antialias,
          .weigh_alpha = resample.weigh_alpha};
  fit.fitting.size_rule = {.kind = scalar::SizeRule::Kind::stretch,
                           .to = {resample.x.size, resample.y.size}};
  Format interleaved = format;
  interleaved.planar = false;
  return std::make_unique<FitStage>(fit, format, interleaved, input);
}

}  // namespace pixfuse::cuda
