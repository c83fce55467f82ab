#include "cpu/cost.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "cpu/stages/primitives.hpp"

namespace pixfuse::cpu {
namespace {

constexpr double kSecondsPerStoredByte = 50e-12;
/// What a stage spends on a row before it touches a sample.
constexpr double kSecondsPerStageRow = 20e-9;

Cost cost_of_node(const Node& node, const Format& input) {
  return std::visit(
      Overloaded{[&](const auto& primitive) { return cost_of(primitive, node, input); },
                 [](const OneOf<Input, Fit, Summary> auto&) -> Cost {
                   fail(Category::internal, "a pass with an input or a summary in it");
                 }},
      node.primitive);
}

}  // namespace

Halo halo_of(const Pass& pass) {
  Halo halo;
  for (const auto& [id, demand] : pass.demands()) {
    const auto in_result = [](double halo, double needed, Index size) {
      return std::llround(halo * std::min(static_cast<double>(size) / needed, 4.0));
    };
    halo.columns = std::max<Index>(
        halo.columns, in_result(demand.halo_columns, demand.width, pass.format().width));
    halo.rows = std::max<Index>(halo.rows,
                                in_result(demand.halo_rows, demand.height, pass.format().height));
  }
  return halo;
}

std::int64_t working_bytes_per_column(const Pass& pass) {
  double bytes = 0;
  for (const auto& [id, demand] : pass.demands()) {
    const Node& node = pass.graph()[id];
    if (pass.group().reads_node(id)) {
      // Each row of a sideways pass comes back to the same lines of memory.
      const double rows = pass.orientation() == Orientation::sideways ? demand.height : 1;
      bytes += rows * demand.width * node.format.pixel_bytes();
    } else {
      const Format& input = pass.graph()[node.inputs.front()].format;
      bytes += demand.width * input.channels * cost_of_node(node, input).working_bytes;
    }
  }
  return 1 + static_cast<Index>(bytes) / pass.format().width;
}

double estimate_seconds(const Pass& pass) {
  double seconds = 0;
  for (const auto& [id, demand] : pass.demands()) {
    const Node& node = pass.graph()[id];
    const double pixels = demand.width * demand.height;
    const bool is_read = pass.group().reads_node(id);
    const int moves = int{is_read} + int{pass.group().stores_node(id)};
    seconds += moves * pixels * node.format.pixel_bytes() * kSecondsPerStoredByte +
               demand.height * kSecondsPerStageRow;
    if (is_read) continue;
    const Format& input = pass.graph()[node.inputs.front()].format;
    seconds += pixels * input.channels * cost_of_node(node, input).term_bytes * kSecondsPerTermByte;
  }
  return seconds;
}

}  // namespace pixfuse::cpu
