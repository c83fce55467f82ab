// See kernels/rank.hpp and kernels/median.hpp.
#include <algorithm>
#include <cmath>

#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kWordBytes;

// The code and the registers grow with the window.
constexpr int kLongestSide = 7;
constexpr int kWidestDisk = 21;
// Floats take more instructions, so other kernels are faster sooner.
constexpr int kLongestSideOfFloats = 3;
constexpr int kWidestDiskOfFloats = 13;
constexpr int kLongestMedianSide = 33;
constexpr int kLargestMedian = 49;
constexpr double kMostInstructions = 3000;
/// The compiler meets far more comparisons of a median than it keeps.
constexpr double kMostForMedian = 850;

/// Instructions for one phase: for each row that is read, and for each result.
struct Costs {
  double across;
  double down;
};

Costs costs_of(const Rank& rank) {
  const double width = rank.reach.width();
  const double height = rank.reach.height();
  if (rank.keep == Rank::Keep::median) {
    const double area = width * height;
    return {0.9 * width * std::pow(std::log2(width), 1.5),
            1.5 * width + 0.28 * area * std::log2(area)};
  }
  const double by_cores = 1 + std::floor((height - 2) / 2) / 3;
  return {std::floor(width / 2),
          rank.disk ? height / 2 : (height >= 4 ? by_cores : std::min(height - 1, 1.0))};
}

int most_rows(const Rank& rank) {
  const double most = rank.keep == Rank::Keep::median ? kMostForMedian : kMostInstructions;
  return static_cast<int>(std::min(most / (2 * costs_of(rank).down + 1), 32.0));
}

class RankStage final : public StripStage {
 public:
  RankStage(const Rank& rank, const Format& format, bool by_bits)
      : StripStage({.pixel_bytes = format.pixel_bytes(),
                    .row_multiple = rank.keep == Rank::Keep::median ? 2 : 1,
                    .most_rows = most_rows(rank)}),
        rank_(rank),
        type_(format.type),
        by_bits_(by_bits),
        costs_(costs_of(rank)) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  void write(const Site& site) const override {
    const bool median = rank_.keep == Rank::Keep::median;
    const std::string lanes = lanes_type(type_, by_bits_);
    const std::string reach = reach_type(rank_.reach);
    const std::string window = median ? instance("Median", lanes, reach)
                                      : instance(rank_.disk ? "Disk" : "Rectangle", lanes, reach,
                                                 literal(rank_.keep == Rank::Keep::greatest));
    site.kernel.include(median ? "median.hpp" : "rank.hpp");
    site.kernel.run(instance("Rank", site.strips(), pixel_bytes(), reach, lanes, window) + "()",
                    site.block, site.inputs[0], site.points, site.output);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    const Reach& reach = rank_.reach;
    const int phases = type_ == Type::u8 && !by_bits_ ? 2 : 1;
    const int words = (lead() + kWordBytes + trail()) / kWordBytes;
    const int shifts = std::min(phases * reach.width(), 3 * words) * 2 / 3;
    const double across = std::min(words, 2 * reach.width()) + shifts + phases * costs_.across;
    return 10 + across * (rows + reach.height() - 1) + phases * (costs_.down + 1) * rows;
  }

  void complete(Work& work) const override {
    work.reads[0] = work.covered.grown({lead(), rank_.reach.top, trail(), rank_.reach.bottom});
  }

  [[nodiscard]] int lead() const { return round_up(rank_.reach.left * pixel_bytes(), kWordBytes); }
  [[nodiscard]] int trail() const {
    return round_up(rank_.reach.right * pixel_bytes(), kWordBytes);
  }

  Rank rank_;
  Type type_;
  bool by_bits_;
  Costs costs_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const Rank& rank, const Subject& subject) {
  const Format& format = subject.input;
  const bool input_is_mask = subject.masks[subject.input_id];
  const Reach& reach = rank.reach;
  const int longest = std::max(reach.width(), reach.height());
  if (rank.keep == Rank::Keep::median) {
    if (longest > kLongestMedianSide || reach.width() * reach.height() > kLargestMedian)
      return nullptr;
  } else if (rank.disk) {
    if (longest > (format.type == Type::f32 ? kWidestDiskOfFloats : kWidestDisk)) return nullptr;
  } else if (longest > (format.type == Type::f32 ? kLongestSideOfFloats : kLongestSide)) {
    return wide_rectangle_stage(rank, format, input_is_mask);
  }
  return std::make_unique<RankStage>(rank, format, input_is_mask);
}

}  // namespace pixfuse::cuda
