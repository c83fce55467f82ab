// See kernels/rank.hpp.
#include <algorithm>
#include <cmath>

#include "core/numbers.hpp"
#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {
namespace {

using device::kWordBytes;

/// The code and the registers grow with the window.
constexpr int kLongestSide = 33;

class RankStage final : public Stage {
 public:
  RankStage(const Rank& rank, int channels, bool input_is_mask)
      : rank_(rank), channels_(channels), input_is_mask_(input_is_mask) {}

  [[nodiscard]] StripShape shape() const override { return {kWordBytes, device::kLanes, 1, 32}; }

  [[nodiscard]] double cost(int rows) const override {
    const Reach& reach = rank_.reach;
    const int phases = input_is_mask_ ? 1 : 2;
    const int words = (lead() + kWordBytes + trail()) / kWordBytes;
    const int shifts = std::min(phases * reach.width(), 3 * words) * 2 / 3;
    const int across = words + shifts + phases * (reach.width() / 2);
    const double down = phases * (std::ceil(std::log(reach.height() - 0.5) / std::log(3)) + 1);
    return 10 + across * (rows + reach.height() - 1) + down * rows;
  }

  [[nodiscard]] Region reads(const Region& covered) const override {
    return {covered.left - lead(), covered.top - rank_.reach.top, covered.right + trail(),
            covered.bottom + rank_.reach.bottom};
  }

  std::string write(KernelWriter& /*kernel*/, const std::string& strips,
                    int /*rows*/) const override {
    const std::string keep = concat(rank_.keep == Rank::Keep::least ? "Least" : "Greatest",
                                    input_is_mask_ ? "OfMask" : "");
    return instance("Rank", strips, channels_, reach_type(rank_.reach), keep) + "()";
  }

 private:
  [[nodiscard]] int lead() const { return round_up(rank_.reach.left * channels_, kWordBytes); }
  [[nodiscard]] int trail() const { return round_up(rank_.reach.right * channels_, kWordBytes); }

  Rank rank_;
  int channels_;
  bool input_is_mask_;
};

}  // namespace

std::unique_ptr<Stage> rank_stage(const Rank& rank, int channels, bool input_is_mask) {
  if (std::max(rank.reach.width(), rank.reach.height()) > kLongestSide) return nullptr;
  return std::make_unique<RankStage>(rank, channels, input_is_mask);
}

}  // namespace pixfuse::cuda
