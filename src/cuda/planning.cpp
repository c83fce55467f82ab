#include <utility>

#include "cuda/cuda.hpp"
#include "cuda/tiled.hpp"
#include "cuda/untiled.hpp"

namespace pixfuse::cuda {
namespace {

plan::Plan plan_passes(const Graph& graph, const Tuning& tuning) {
  return plan::make_plan(graph, [&](const plan::Pass& pass) { return worth_fusing(pass, tuning); });
}

}  // namespace

std::vector<Launch> plan_launches(const Graph& graph, const Tuning& tuning) {
  std::vector<Launch> launches;
  for (const plan::Pass& pass : plan_passes(graph, tuning)) {
    if (auto launch = tiled_launch(pass, tuning)) {
      launches.push_back(std::move(*launch));
    } else {
      for (Launch& each : untiled_launches(pass)) launches.push_back(std::move(each));
    }
  }
  return launches;
}

Explanation explain(const Graph& graph) {
  Explanation explanation;
  for (const plan::Pass& pass : plan_passes(graph, {})) {
    const auto tiles = describe_tiles(pass, {});
    const int kernels = tiles ? 1 : untiled_launch_count(pass);
    const std::string simple =
        concat(kernels == 1 ? "a simple kernel" : "a simple kernel for each axis",
               ", through device memory, since the window fits no tile");
    explanation.kernels += kernels;
    explanation.passes.push_back({tiles.value_or(simple), plan::describe(pass)});
  }
  return explanation;
}

}  // namespace pixfuse::cuda
