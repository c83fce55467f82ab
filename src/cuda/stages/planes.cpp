// See kernels/planes.hpp.
#include "cuda/stages/ahead.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

class PlanesStage final : public StripStage {
 public:
  PlanesStage(NodeId id, const Format& format, bool stores)
      : StripStage({.pixel_bytes = format.pixel_bytes(),
                    .bytes = format.channels * device::kWordBytes,
                    .alignment = format.channels * device::kWordBytes,
                    .most_rows = 8}),
        id_(id),
        format_(format),
        stores_(stores) {}

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("planes.hpp");
    const std::string pixel =
        instance("Pixel", concat('u', 8 * sample_bytes(format_.type)), format_.channels);
    if (stores_) {
      const int slot = kernel.slot(kernel.buffers().to_store(id_));
      kernel.run(instance("StorePlanes", site.strips(), slot, pixel, site.needed.height()) + "()",
                 site.block, site.inputs[0]);
    } else {
      const Format plane{format_.width, format_.height, 1, format_.type};
      for (int c = 0; c < format_.channels; ++c) {
        write_fetch_ahead(
            site, id_, plane, [](std::int64_t x) { return static_cast<int>(x); },
            [&](std::int64_t y) { return static_cast<int>(c * plane.height + y); });
      }
      kernel.run(instance("ReadPlanes", site.strips(), kernel.slot_of(id_), pixel) + "()",
                 site.block, site.output);
    }
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    return 15 + rows * (3 + 7 * format_.channels);
  }
  void complete(Work& work) const override { work.reads[0] = work.covered; }

  NodeId id_;
  Format format_;
  bool stores_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const Replane& /*replane*/, const Subject& subject) {
  const bool stores = !subject.input.planar;
  return std::make_unique<PlanesStage>(stores ? subject.id : subject.input_id, subject.input,
                                       stores);
}

}  // namespace pixfuse::cuda
