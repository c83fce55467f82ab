// See kernels/wide_rectangle.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/costs.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kThreads;
using device::kWordBytes;

/// For so many results of one series.
double comparisons_to_slide(int side, int count) {
  const int group = std::clamp(side - 2, 1, count);
  return ceil_div(count, group) * (side - group) / 2.0 + 2 * count;
}

class WideRectangleStage final : public Stage {
 public:
  WideRectangleStage(const Rank& rank, const Format& format, bool by_bits)
      : rank_(rank),
        format_(format),
        by_bits_(by_bits),
        run_bytes_(format.channels == 3 ? 48 : 64),
        lead_(round_up(rank.reach.left * format.pixel_bytes(), kChunkBytes)),
        trail_(round_up(rank.reach.right * format.pixel_bytes(), kChunkBytes)) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  [[nodiscard]] Work plan(const Region& needed, double points_cost) const override {
    const Region runs = runs_over(needed);
    Work work = cut_into_strips({.row_multiple = 2, .most_rows = 32},
                                runs.grown({.left = lead_, .right = trail_}), 0,
                                [&](int rows) { return cost_down(rows); });
    work.reads[0] = work.covered.grown({.top = rank_.reach.top, .bottom = rank_.reach.bottom});
    const int rounds =
        ceil_div(work.covered.height(), std::max(kThreads / (runs.width() / run_bytes_), 1));
    work.cost += rounds * (cost_along() + points_cost * run_bytes_ / kWordBytes);
    return work;
  }

  void write(const Site& site) const override {
    const Region runs = runs_over(site.needed);
    site.kernel.include("wide_rectangle.hpp");
    const std::string type =
        instance("WideRectangle", site.strips(), runs.left, run_bytes_, runs.width() / run_bytes_,
                 pixel_type(format_), reach_type(rank_.reach), lanes_type(format_.type, by_bits_),
                 literal(rank_.keep == Rank::Keep::greatest));
    site.kernel.run(type + "()", site.block, site.inputs[0], site.points, site.output);
  }

 private:
  [[nodiscard]] Region runs_over(const Region& needed) const {
    return needed.in_bytes(format_.pixel_bytes(), kChunkBytes, run_bytes_);
  }

  [[nodiscard]] int phases() const { return format_.type == Type::u8 && !by_bits_ ? 2 : 1; }

  [[nodiscard]] double cost_down(int rows) const {
    const int height = rank_.reach.height();
    const double of_term = kCostOfSharedAccess + (format_.type == Type::f32 ? 4 : phases() - 1);
    return 10 + of_term * (rows + height - 1) + phases() * comparisons_to_slide(height, rows) +
           (kCostOfSharedAccess + 1) * rows;
  }

  [[nodiscard]] double cost_along() const {
    const int in_word = kWordBytes / sample_bytes(format_.type);
    const int words = (lead_ + run_bytes_ + trail_) / kWordBytes;
    return 25 + words * (kCostOfSharedAccess + in_word - 1) +
           format_.channels *
               comparisons_to_slide(rank_.reach.width(), run_bytes_ / format_.pixel_bytes());
  }

  Rank rank_;
  Format format_;
  bool by_bits_;
  int run_bytes_;  ///< Whole chunks, and an even number of pixels.
  int lead_;
  int trail_;
};

}  // namespace

std::unique_ptr<Stage> wide_rectangle_stage(const Rank& rank, const Format& format, bool by_bits) {
  // Beyond these, a tile is so much halo that going through device memory is faster.
  constexpr int kWidestBytes = 448;
  constexpr int kLargestBytes = 48 << 10;
  constexpr int kTallest = 255;
  const int bytes = rank.reach.width() * format.pixel_bytes();
  if (bytes > kWidestBytes || rank.reach.height() > kTallest ||
      bytes * rank.reach.height() > kLargestBytes) {
    return nullptr;
  }
  return std::make_unique<WideRectangleStage>(rank, format, by_bits);
}

}  // namespace pixfuse::cuda
