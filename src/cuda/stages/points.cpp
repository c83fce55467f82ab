// See kernels/points.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"
#include "primitives/idioms.hpp"

namespace pixfuse::cuda {
namespace {

using device::u32;

device::MixData data_of(const Mix& mix) {
  const auto doubled = [&](int channel) -> u32 {
    if (channel < 0 || channel >= kMaxChannels) return 0;
    // A lone weight of 2^16 does not fit, but one less rounds every byte to the same result.
    return std::min(2 * mix.weights[channel], 0xffff);
  };
  device::MixData data{};
  for (int i = 0; i <= kMaxChannels; ++i) data.pairs[i] = doubled(i - 1) | doubled(i) << 16;
  return data;
}

device::CompareData data_of(const Compare& compare) {
  return device::CompareData::of(scalar::ByteTest::of(compare.level, compare.invert));
}

bool inverts(const Graph& graph, const Node& node) {
  const int channels = node.format.channels;
  if (node.inputs.size() > 1 || graph[node.inputs[0]].format.channels != channels) return false;
  const auto scale = as_rescaling(node.as<PixelProgram>());
  for (int c = 0; scale && c < channels; ++c) {
    if (scale->multiplier[c] != -1 || scale->offset[c] != 255 || scale->divisor[c] != 1)
      return false;
  }
  return scale.has_value();
}

std::string write_point(KernelWriter& kernel, const Graph& graph, const Node& node) {
  if (const auto* mix = node.as<Mix>()) {
    return kernel.argument(instance("Mix", graph[node.inputs[0]].format.channels), data_of(*mix));
  }
  const auto* compare = node.as<Compare>();
  if (compare == nullptr) return "Invert()";
  const std::string point = kernel.argument("Compare", data_of(*compare));
  if (compare->open_level)
    return concat("with_level(", point, ", ", kernel.number(*compare->open_level), ')');
  if (!compare->level_is_given) return point;
  return concat("with_given_level(", point, ", block0, ", kernel.slot_of(node.inputs.back()), ')');
}

}  // namespace

bool is_packed_point(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (graph[node.inputs[0]].format.type != Type::u8 || node.format.type != Type::u8) return false;
  if (const auto* compare = node.as<Compare>()) {
    return !compare->level_is_given || node.format.channels == 1;
  }
  return node.as<Mix>() != nullptr || inverts(graph, node);
}

double cost_of_points(const Graph& graph, std::span<const NodeId> points) {
  double cost = 0;
  for (const NodeId id : points) {
    const int channels = graph[graph[id].inputs[0]].format.channels;
    if (graph[id].as<Mix>() != nullptr) {
      cost = cost * channels + 2 * round_up(channels, 2) + 3;
    } else {
      cost += graph[id].as<Compare>() != nullptr ? 5 : 1;
    }
  }
  return cost;
}

std::string write_points(KernelWriter& kernel, const Graph& graph, std::span<const NodeId> points) {
  kernel.include("points.hpp");
  std::string list;
  for (const NodeId id : points)
    list += (list.empty() ? "" : ", ") + write_point(kernel, graph, graph[id]);
  return concat("compose(", list, ')');
}

}  // namespace pixfuse::cuda
