// See kernels/local_threshold.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kThreads;

/// The loops over a side are unrolled, and the squares of `u8` must sum within 32 bits.
constexpr int kLongestSide = 129;

class LocalThresholdStage final : public Stage {
 public:
  LocalThresholdStage(const LocalThreshold& threshold, const Format& format)
      : threshold_(threshold), format_(format) {}

  [[nodiscard]] Work plan(const Region& needed, double /*points_cost*/) const override {
    const Reach& reach = threshold_.reach;
    const int columns = (needed.width() + reach.width() - 1) * format_.channels;
    const int tasks = needed.height() * format_.channels * ceil_div(needed.width(), run(needed));
    const double down = (columns + round_up(columns, kThreads)) / (2.0 * kThreads) *
                        (3 * reach.height() + 8 * needed.height());
    const double along = ceil_div(tasks, kThreads) * (20 + 2 * reach.width() + 30 * run(needed));
    return {.covered = needed.in_bytes(format_.channels),
            .reads = {needed.grown(reach).in_bytes(format_.pixel_bytes())},
            .scratch_bytes = (columns | 1) * needed.height() * 8 * sample_bytes(format_.type),
            .cost = down + along};
  }

  void write(const Site& site) const override {
    const Region& needed = site.needed;
    site.kernel.include("local_threshold.hpp");
    const std::string type =
        instance("LocalThreshold", needed.left, needed.top, needed.width(), needed.height(),
                 run(needed), pixel_type(format_), reach_type(threshold_.reach),
                 format_.type == Type::u8 ? "u32" : "u64");
    site.kernel.run(site.kernel.argument(type, threshold_.test), site.block, site.inputs[0],
                    site.scratch, site.output);
  }

 private:
  /// The pixels that each thread tests.
  [[nodiscard]] int run(const Region& needed) const {
    const int per_row = std::max(kThreads / (needed.height() * format_.channels), 1);
    return std::min(ceil_div(needed.width(), per_row), 48);
  }

  LocalThreshold threshold_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> local_threshold_stage(const LocalThreshold& threshold,
                                             const Format& format) {
  const Reach& reach = threshold.reach;
  // Running sums of floats would leave a residue behind each bright pixel.
  if (format.type == Type::f32 || std::max(reach.width(), reach.height()) > kLongestSide)
    return nullptr;
  return std::make_unique<LocalThresholdStage>(threshold, format);
}

}  // namespace pixfuse::cuda
