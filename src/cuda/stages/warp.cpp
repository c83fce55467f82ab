// See kernels/warp.hpp.
#include <algorithm>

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
    device::WarpData data{{static_cast<int>(format_.width),
                           static_cast<int>(format_.height),
                           edge_of(warp_.border.rule),
                           {}}};
    std::ranges::copy(warp_.border.fill, data.source.fill);
    const std::string form =
        concat(site.strips(), ", ", kernel.slot_of(input_), ", ", pixel_type(format_), ", ",
               literal(warp_.projection.nearest), ", ", literal(warp_.weigh_alpha));
    const scalar::Sides overhang{site.work.covered.width(), site.work.covered.height()};
    if (warp_.open) {
      const std::string stage = kernel.argument(instance("OpenWarp", form), data);
      const std::string warping = kernel.argument("Warping", warp_.open->warping);
      kernel.run(stage, site.block, warping, write_numbers(kernel, warp_.open->numbers),
                 concat("Sides{", overhang.width, ", ", overhang.height, '}'), site.scratch,
                 site.output);
      return;
    }
    const auto course =
        device::WarpCourse::of(warp_.projection, {site.domain.width, site.domain.height}, overhang);
    const std::string stage =
        kernel.argument(instance("Warp", form, course.is_tame ? "Tame::yes" : "Tame::no"), data);
    kernel.run(stage, site.block, kernel.argument("WarpCourse", course), site.output);
  }

  [[nodiscard]] int argument_bytes() const override {
    return warp_.open ? static_cast<int>(warp_.open->numbers.size() * sizeof(device::NumberData))
                      : 0;
  }

 private:
  static std::string write_numbers(KernelWriter& kernel, const std::vector<Number>& numbers) {
    std::string lambda = "[&](double* values) {\n";
    for (std::size_t i = 0; i < numbers.size(); ++i)
      lambda += concat("    values[", i, "] = ", kernel.number(numbers[i]), ";\n");
    return lambda + "  }";
  }

  [[nodiscard]] double cost(int rows) const override {
    return 10 + rows * (30 + 25 * format_.channels);
  }

  /// What a turned block reads must stay in the cache, and a square one reads the least.
  void complete(Work& work) const override {
    const double aspect =
        static_cast<double>(work.covered.width()) / pixel_bytes() / work.covered.height();
    if (warp_.open) work.scratch_bytes = sizeof(device::WarpCourse);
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
