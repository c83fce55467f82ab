// See kernels/store.hpp.
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;

constexpr double kCostOfStoredChunk = 12;
/// Memory is written in sectors of 32 bytes, and one that two blocks share is written twice.
constexpr int kSectorBytes = 32;
constexpr double kCostOfSplitSector = 1.5;

class StoreStage final : public Stage {
 public:
  StoreStage(NodeId id, int pixel_bytes) : id_(id), pixel_bytes_(pixel_bytes) {}

  [[nodiscard]] Work plan(const Region& needed, double /*points_cost*/) const override {
    const Region bytes = needed.in_bytes(pixel_bytes_);
    const double split =
        bytes.width() % kSectorBytes != 0 ? kCostOfSplitSector * bytes.height() : 0;
    return {.covered = bytes,
            .reads = {bytes.grown({.right = kChunkBytes})},  // for rows that are not aligned
            .cost = turns_over(bytes) * kCostOfStoredChunk + split};
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    const Region& bytes = site.work.covered;
    kernel.include("store.hpp");
    kernel.run(instance("Store", kernel.slot(kernel.buffers().to_store(id_)),
                        bytes.width() / kChunkBytes, bytes.height(), pixel_bytes_) +
                   "()",
               site.block, site.inputs[0]);
  }

 private:
  NodeId id_;
  int pixel_bytes_;
};

}  // namespace

std::unique_ptr<Stage> store_stage(NodeId id, const Format& format) {
  return std::make_unique<StoreStage>(id, format.pixel_bytes());
}

}  // namespace pixfuse::cuda
