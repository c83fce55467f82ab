#include "engine/memory_needed.hpp"

#include <algorithm>

#include "core/memory_limit.hpp"
#include "cpu/cpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

double resampling_tables(const Graph& graph) {
  double bytes = 0;
  for (const Node& node : graph.nodes()) {
    if (const auto* resample = node.as<Resample>())
      bytes += static_cast<double>(table_bytes(*resample));
  }
  return bytes;
}

/// A GPU's plan lays its weights out on the host, in forms of its own. Windows and remaps may also
/// have an address for each row and column. The factors are the most that were measured.
double gpu_plan_bytes(const Graph& graph) {
  constexpr double kLayouts = 8;
  constexpr double kBytesPerAddress = 36;
  double addresses = 0;
  for (const Node& node : graph.nodes()) {
    if (node.as<Remap>() != nullptr || node.traits.padding)
      addresses += static_cast<double>(node.format.width + node.format.height);
  }
  return kLayouts * (resampling_tables(graph) + static_cast<double>(graph.node_bytes())) +
         kBytesPerAddress * addresses;
}

/// The reference holds whole frames of floats: those that are still to be read, and two of sums.
double reference_bytes(const Graph& graph) {
  constexpr double kSumBytes = 2 * sizeof(double);
  std::vector<double> floats(graph.nodes().size());
  double waiting = 0;
  double most = 0;
  for (NodeId id = static_cast<NodeId>(floats.size()) - 1; id >= 0; --id) {
    const Format& result = graph[id].format;
    const Format& input = graph[id].inputs.empty() ? result : graph[graph[id].inputs[0]].format;
    for (const NodeId each : graph[id].inputs) {
      const Format& format = graph[each].format;
      if (floats[each] == 0)
        waiting += floats[each] =
            static_cast<double>(format.width * format.height * format.channels);
    }
    const auto made =
        static_cast<double>(result.width * std::max(result.height, input.height) * result.channels);
    most = std::max(most, sizeof(float) * (waiting + made) + kSumBytes * made);
    waiting -= floats[id];
  }
  return most + 3 * resampling_tables(graph);
}

}  // namespace

std::int64_t memory_needed(const Graph& graph, Device device, std::int64_t frames,
                           const Options& options) {
  if (device == Device::cpu()) return cpu::memory_needed(graph, frames, options);
  const std::int64_t bytes =
      saturated_bytes(static_cast<double>(graph.memory_bytes()) +
                      (is_gpu(device) ? gpu_plan_bytes(graph) : reference_bytes(graph)));
  check_max_memory(bytes, options.max_memory);
  return bytes;
}

void set_aside(std::int64_t bytes, Options& options) {
  check_max_memory(bytes, options.max_memory);
  if (options.max_memory != kUnlimitedMemory) options.max_memory -= bytes;
}

}  // namespace pixfuse
