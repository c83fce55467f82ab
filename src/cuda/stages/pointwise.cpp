// See kernels/pointwise.hpp.
#include <cstring>

#include "core/overloaded.hpp"
#include "cuda/stages/stages.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cuda {
namespace {

/// The curve's result for each value of an integer type.
std::vector<device::u8> tabulate(const scalar::Curve& curve, Type input, Type output) {
  return with_stored_sample(output, [&]<class T>(T) {
    std::vector<device::u8> bytes((white(input) + 1) * sizeof(T));
    for (int value = 0; value <= white(input); ++value) {
      const T sample = scalar::to_sample<T>(curve({0, static_cast<float>(value), 0, 0, 0}));
      std::memcpy(&bytes[value * sizeof(T)], &sample, sizeof(T));
    }
    return bytes;
  });
}

class PointwiseStage final : public StripStage {
 public:
  PointwiseStage(const Graph& graph, const Node& node)
      : StripStage({.pixel_bytes = node.format.pixel_bytes(),
                    .bytes = 4 * node.format.pixel_bytes(),
                    .alignment = 4 * node.format.pixel_bytes()}),
        node_(node),
        has_given_(!graph[node.inputs.back()].is_image()),
        first_(graph[node.inputs.front()].format),
        second_(graph[*(node.inputs.end() - (has_given_ ? 2 : 1))].format) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("pointwise.hpp");
    const int given = has_given_ ? kernel.slot_of(node_.inputs.back()) : -1;
    const std::string stage = instance("Pointwise", site.strips(), pixel_type(first_),
                                       pixel_type(second_), pixel_type(node_.format), given);
    kernel.run(stage + "()", site.block, write_rule(kernel), site.inputs.front(),
               site.inputs.back(), site.points, site.output);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    return 10 + rows * (10 + 4 * node_.traits.cost * node_.format.channels);
  }

  void complete(Work& work) const override {
    const Region& bytes = work.covered;
    const Region pixels{bytes.left / pixel_bytes(), bytes.top, bytes.right / pixel_bytes(),
                        bytes.bottom};
    work.reads = {pixels.in_bytes(first_.pixel_bytes()), pixels.in_bytes(second_.pixel_bytes())};
  }

  [[nodiscard]] std::string write_rule(KernelWriter& kernel) const {
    if (const auto* pick = node_.as<Pick>()) {
      const auto& from = pick->from;
      return instance("Picking", from[0], from[1], from[2], from[3]) + "()";
    }
    if (const auto* mix = node_.as<Mix>()) {
      const auto& weights = mix->weights;
      return kernel.argument("Mixing",
                             device::MixingData{{weights[0], weights[1], weights[2], weights[3]}});
    }
    if (const auto* compare = node_.as<Compare>()) {
      return kernel.argument(
          instance("Comparing", literal(has_given_)),
          device::ComparingData{level_for(*compare, first_.type), compare->invert ? 1 : 0});
    }
    return std::visit(
        Overloaded{
            [&](const scalar::Scale& scale) { return kernel.argument("Computing<Scale>", scale); },
            [&](const scalar::Flatten& flatten) {
              return kernel.argument("Computing<Flatten>", flatten);
            },
            [&](const scalar::FillHidden& rule) {
              return kernel.argument("Computing<FillHidden>", rule);
            },
            [&](const scalar::Combine& combine) {
              return kernel.argument(instance("Combining", static_cast<int>(combine.operation)),
                                     combine);
            },
            [&](const scalar::Curve& curve) {
              if (first_.type == Type::f32) return kernel.argument("Computing<Curve>", curve);
              const auto table = kernel.table(tabulate(curve, first_.type, node_.format.type));
              return kernel.argument("LookingUp", device::LookUpData{table});
            },
        },
        node_.as<Formula>()->rule);
  }

  const Node& node_;
  bool has_given_;
  Format first_;
  Format second_;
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

std::unique_ptr<Stage> make_stage(const Formula& /*formula*/, const Subject& subject) {
  return point_stage(subject);
}

}  // namespace pixfuse::cuda
