// See kernels/local_threshold.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kThreads;

/// The loops over a side are unrolled, and the squares of `u8` must sum within 32 bits.
constexpr int kLongestThresholdSide = 129;

class LocalThresholdStage final : public Stage {
 public:
  LocalThresholdStage(const LocalThreshold& threshold, const Format& format)
      : threshold_(threshold), format_(format) {}

  [[nodiscard]] Work plan(const Region& wanted, double /*points_cost*/) const override {
    const Region needed = in_groups(wanted);
    const Reach& reach = threshold_.reach;
    const int columns = columns_of(needed);
    const int tasks = needed.height() * format_.channels * ceil_div(needed.width(), run(needed));
    const double down = (columns + round_up(columns, kThreads)) / (2.0 * kThreads) *
                        (3 * reach.height() + 8 * needed.height());
    // Half a warp loads its sums at once, unless some of it has begun on the first row again.
    const double conflicts = needed.height() * format_.channels % 16 == 0 ? 1 : 1.25;
    const double along =
        conflicts * ceil_div(tasks, kThreads) * (20 + 3 * reach.width() + 22 * run(needed));
    return {.covered = needed.in_bytes(format_.channels),
            .reads = {needed.grown(reach).in_bytes(format_.pixel_bytes())},
            .scratch_bytes = pitch(needed) * needed.height() * 8 * sample_bytes(format_.type),
            .cost = down + along};
  }

  void write(const Site& site) const override {
    const Region needed = in_groups(site.needed);
    site.kernel.include("local_threshold.hpp");
    const std::string type =
        instance("LocalThreshold", needed.left, needed.top, needed.width(), needed.height(),
                 run(needed), pitch(needed), pixel_type(format_), reach_type(threshold_.reach),
                 format_.type == Type::u8 ? "u32" : "u64");
    site.kernel.run(site.kernel.argument(type, device::LocalThresholdData::of(threshold_.test)),
                    site.block, site.inputs[0], site.scratch, site.output);
  }

 private:
  /// The pixels that a thread stores at once.
  [[nodiscard]] int group() const { return format_.channels == 1 ? device::kWordBytes : 1; }

  [[nodiscard]] Region in_groups(const Region& pixels) const {
    return pixels.in_bytes(1, group(), group());
  }

  [[nodiscard]] int columns_of(const Region& needed) const {
    return (needed.width() + threshold_.reach.width() - 1) * format_.channels;
  }

  /// Of the rows of sums, such that the channels of neighbouring rows lie in different banks.
  [[nodiscard]] int pitch(const Region& needed) const {
    const int channels = format_.channels;
    const int period = channels == 3 ? 16 : 2 * channels;
    return round_up(columns_of(needed) - channels, period) + channels;
  }

  /// The pixels that each thread tests.
  [[nodiscard]] int run(const Region& needed) const {
    const int per_row = std::max(kThreads / (needed.height() * format_.channels), 1);
    return std::min<int>(round_up(ceil_div(needed.width(), per_row), group()), 48);
  }

  LocalThreshold threshold_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const LocalThreshold& threshold, const Subject& subject) {
  const Format& format = subject.input;
  const Reach& reach = threshold.reach;
  // Running sums of floats would leave a residue behind each bright pixel.
  if (format.type == Type::f32 || std::max(reach.width(), reach.height()) > kLongestThresholdSide)
    return nullptr;
  return std::make_unique<LocalThresholdStage>(threshold, format);
}

}  // namespace pixfuse::cuda
