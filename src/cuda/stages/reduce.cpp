// See kernels/reduce.hpp.
#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {
namespace {

class ReduceStage final : public Stage {
 public:
  [[nodiscard]] StripShape shape() const override {
    return {device::kChunkBytes, device::kLanes, 1, 16};
  }

  [[nodiscard]] double cost(int rows) const override { return 60 + 26 * rows; }

  [[nodiscard]] Region reads(const Region& covered) const override {
    return {covered.left, covered.top, covered.right + device::kWordBytes, covered.bottom + 1};
  }

  /// A sum for each warp.
  [[nodiscard]] Region writes(const Region& /*covered*/) const override {
    return {0, 0, device::kWarps * device::kWordBytes, 1};
  }

  std::string write(KernelWriter& /*kernel*/, const std::string& strips, int rows) const override {
    return instance("NeighbourDifferences", strips, rows) + "()";
  }
};

}  // namespace

std::unique_ptr<Stage> reduce_stage() { return std::make_unique<ReduceStage>(); }

}  // namespace pixfuse::cuda
