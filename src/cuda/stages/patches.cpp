// See kernels/patches.hpp.
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

class PatchesStage final : public StripStage {
 public:
  PatchesStage(const Patches& patches, NodeId input, const Format& format)
      : StripStage({.pixel_bytes = sample_bytes(format.type),
                    .bytes = sample_bytes(format.type),
                    .alignment = sample_bytes(format.type)}),
        patches_(patches),
        input_(input),
        channels_(format.channels) {}

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("patches.hpp");
    const std::string pixel = instance("Pixel", concat('u', 8 * pixel_bytes()), channels_);
    const std::string type = instance("ReadPatches", site.strips(), kernel.slot_of(input_), pixel);
    kernel.run(kernel.argument(type, patches_), site.block, site.output);
  }

 private:
  [[nodiscard]] double cost(int rows) const override { return 80 + 50 * rows; }
  void complete(Work& /*work*/) const override {}

  scalar::Patching patches_;
  NodeId input_;
  int channels_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const Patches& patches, const Subject& subject) {
  return std::make_unique<PatchesStage>(patches, subject.input_id, subject.input);
}

}  // namespace pixfuse::cuda
