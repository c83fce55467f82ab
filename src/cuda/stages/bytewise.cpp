// See kernels/bytewise.hpp.
#include <algorithm>
#include <cmath>
#include <optional>

#include "cuda/stages/stages.hpp"
#include "primitives/idioms.hpp"

namespace pixfuse::cuda {
namespace {

/// The least `a - b` that passes, unless rounding makes that depend on `b`.
std::optional<int> bound_of(const Combination& exceeds) {
  const int least = static_cast<int>(std::clamp(std::floor(-exceeds.scale) + 1, -256.0F, 256.0F));
  for (int b = 0; b <= 255; ++b) {
    for (const int a : {std::clamp(b + least - 1, 0, 255), std::clamp(b + least, 0, 255)}) {
      const bool passes = static_cast<float>(a) > static_cast<float>(b) - exceeds.scale;
      if (passes != (a - b >= least)) return std::nullopt;
    }
  }
  return least;
}

class BytewiseStage final : public StripStage {
 public:
  struct Rule {
    const char* type = "FirstAlone";
    double cost = 0;
    std::optional<device::ExceedsData> data = {};
  };

  BytewiseStage(const Rule& rule, int ratio, int channels)
      : StripStage({.pixel_bytes = channels}), rule_(rule), ratio_(ratio) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  void write(const Site& site) const override {
    site.kernel.include("bytewise.hpp");
    const std::string rule =
        rule_.data ? site.kernel.argument(rule_.type, *rule_.data) : concat(rule_.type, "()");
    site.kernel.run(instance("Bytewise", site.strips()) + "()", site.block, rule,
                    site.inputs.front(), site.inputs.back(), site.points, site.output);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    return 10 + (ratio_ + 1 + rule_.cost) * rows;
  }
  void complete(Work& work) const override { work.reads.fill(work.covered.in_bytes(ratio_)); }

  Rule rule_;
  int ratio_;
};

}  // namespace

std::unique_ptr<Stage> repack_stage(int ratio, int channels) {
  return std::make_unique<BytewiseStage>(BytewiseStage::Rule{}, ratio, channels);
}

std::optional<int> least_difference(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const auto is_like_result = [&](NodeId input) {
    return graph[input].format.type == Type::u8 &&
           graph[input].format.channels == node.format.channels;
  };
  if (node.format.type != Type::u8 || node.inputs.size() != 2 ||
      !std::ranges::all_of(node.inputs, is_like_result)) {
    return std::nullopt;
  }
  const auto found = as_combination(node.as<PixelProgram>());
  if (!found || found->operation != Combination::Operation::exceeds || found->constant)
    return std::nullopt;
  return bound_of(*found);
}

std::unique_ptr<Stage> bytewise_stage(const Graph& graph, NodeId id) {
  const std::optional<int> least = least_difference(graph, id);
  if (!least) return nullptr;
  const BytewiseStage::Rule rule{
      "Exceeds", 8, {{static_cast<device::u32>(0x8000 - *least) * 0x10001U}}};
  return std::make_unique<BytewiseStage>(rule, 1, graph[id].format.channels);
}

}  // namespace pixfuse::cuda
