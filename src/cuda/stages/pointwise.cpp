// See kernels/pointwise.hpp.
#include <algorithm>
#include <vector>

#include "cuda/stages/point_code.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

class PointwiseStage final : public StripStage {
 public:
  PointwiseStage(const Graph& graph, const Node& node)
      : StripStage({.pixel_bytes = node.format.pixel_bytes(),
                    .bytes = 4 * node.format.pixel_bytes(),
                    .alignment = 4 * node.format.pixel_bytes()}),
        code_(graph, node),
        result_(node.format),
        cost_of_pixel_(code_.cost() * result_.channels) {
    for (const NodeId id : node.inputs) {
      if (graph[id].is_image()) inputs_.push_back(graph[id].format);
    }
  }

  [[nodiscard]] bool takes_points() const override { return true; }
  [[nodiscard]] int argument_bytes() const override {
    constexpr int kSmallRecord = 64;
    return std::max(code_.constant_bytes() - kSmallRecord, 0);
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("pointwise.hpp");
    std::string types = pixel_type(result_);
    std::string tiles = site.output;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      types += concat(", ", pixel_type(inputs_[i]));
      tiles += concat(", ", site.inputs[i]);
    }
    kernel.run(instance("Pointwise", site.strips(), types) + "()", site.block,
               code_.write(kernel, site.block), site.points, tiles);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    return 10 + rows * (10 + 4 * cost_of_pixel_);
  }

  void complete(Work& work) const override {
    const Region& bytes = work.covered;
    const Region pixels{bytes.left / pixel_bytes(), bytes.top, bytes.right / pixel_bytes(),
                        bytes.bottom};
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      work.reads[i] = pixels.in_bytes(inputs_[i].pixel_bytes());
  }

  PointCode code_;
  Format result_;
  int cost_of_pixel_;
  std::vector<Format> inputs_;
};

/// The packed forms come first.
std::unique_ptr<Stage> point_stage(const Subject& subject) {
  const int channels = subject.graph[subject.id].format.channels;
  if (is_packed_point(subject.graph, subject.id))
    return repack_stage(subject.input.channels / channels, channels);
  if (auto stage = bytewise_stage(subject.graph, subject.id)) return stage;
  return std::make_unique<PointwiseStage>(subject.graph, subject.graph[subject.id]);
}

}  // namespace

std::unique_ptr<Stage> make_stage(const Mix& /*mix*/, const Subject& subject) {
  return point_stage(subject);
}

std::unique_ptr<Stage> make_stage(const Compare& /*compare*/, const Subject& subject) {
  return point_stage(subject);
}

std::unique_ptr<Stage> make_stage(const Pick& /*pick*/, const Subject& subject) {
  return point_stage(subject);
}

std::unique_ptr<Stage> make_stage(const PixelProgram& /*program*/, const Subject& subject) {
  return point_stage(subject);
}

}  // namespace pixfuse::cuda
