#include "cpu/stages/points/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

namespace pixfuse::cpu {
namespace {

bool is_operation(const Instruction& each) { return each.kind == Instruction::Kind::operation; }

/// How many needed instructions and results use each value.
std::vector<int> count_uses(const Schedule& schedule) {
  std::vector<int> uses(schedule.code.size());
  for (const int result : schedule.results) ++uses[result];
  for (std::size_t i = uses.size(); i-- > 0;) {
    if (uses[i] == 0 || !is_operation(schedule.code[i])) continue;
    const auto [a, b, c] = schedule.code[i].operands;
    ++uses[a];
    if (b != a) ++uses[b];
    if (c != a && c != b) ++uses[c];
  }
  return uses;
}

/// Passes over `v * 1`, `v / 1` and `v + -0`, which steps leave in so that a GPU's kernel does not
/// depend on their numbers.
void drop_identities(Schedule& schedule) {
  const auto is_always = [&](int value, float number) {
    const SampleInstruction& each = schedule.code[value];
    const auto is_it = [&](float own) { return scalar::bits_of(own) == scalar::bits_of(number); };
    return each.kind == Instruction::Kind::constant &&
           std::ranges::all_of(std::span(each.constants).first(schedule.samples_in_pixel), is_it);
  };
  std::vector<int> same_as(schedule.code.size());
  std::iota(same_as.begin(), same_as.end(), 0);
  for (std::size_t i = 0; i < same_as.size(); ++i) {
    SampleInstruction& each = schedule.code[i];
    if (!is_operation(each)) continue;
    for (int& operand : each.operands) operand = same_as[operand];
    const bool scales = each.opcode == Opcode::multiply || each.opcode == Opcode::divide;
    if ((scales || each.opcode == Opcode::add) && is_always(each.operands[1], scales ? 1 : -0.0F))
      same_as[i] = each.operands[0];
  }
  for (int& result : schedule.results) result = same_as[result];
}

/// Makes one loop of a sum and a product that nothing else uses.
void join_products(Schedule& schedule) {
  const std::vector<int> uses = count_uses(schedule);
  for (SampleInstruction& sum : schedule.code) {
    for (int side = 0; side < 2 && is_operation(sum) && sum.opcode == Opcode::add; ++side) {
      const int value = sum.operands[side];
      const SampleInstruction& product = schedule.code[value];
      if (!is_operation(product) || product.opcode != Opcode::multiply || uses[value] > 1) continue;
      sum.opcode = Opcode::multiply_add;
      sum.operands = {product.operands[0], product.operands[1], sum.operands[1 - side]};
    }
  }
}

/// What is loaded keeps a run of its own. Any other run is free again after its last use.
void assign_runs(Schedule& schedule) {
  std::vector<int> uses = count_uses(schedule);
  std::vector<Index> free;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const SampleInstruction& each = schedule.code[i];
    if (uses[i] == 0) {
      schedule.run_of.push_back(Schedule::kNoRun);
      continue;
    }
    const bool reuses = is_operation(each) && !free.empty();
    schedule.run_of.push_back(reuses ? free.back() : schedule.run_count++);
    if (reuses) free.pop_back();
    for (const auto* operand = each.operands.begin();
         is_operation(each) && operand != each.operands.end(); ++operand) {
      const bool is_repeated = std::find(each.operands.begin(), operand, *operand) != operand;
      if (!is_repeated && --uses[*operand] == 0 && is_operation(schedule.code[*operand]))
        free.push_back(schedule.run_of[*operand]);
    }
  }
}

}  // namespace

Schedule::Schedule(const PixelProgram& program, const Graph& graph, const Node& node) {
  const auto has_channels_of_result = [&](NodeId id) {
    return !graph[id].is_image() || graph[id].format.channels == node.format.channels;
  };
  std::optional<SampleProgram> single = per_sample(program);
  if (single && single->keeps_channels_apart() &&
      std::ranges::all_of(node.inputs, has_channels_of_result)) {
    code = std::move(single->code);
    results = {static_cast<int>(code.size()) - 1};
    samples_in_pixel = node.format.channels;
  } else {
    for (const Instruction& each : program.code)
      code.push_back({each, {each.channel}, {each.constant}});
    results = program.results;
  }
  drop_identities(*this);
  join_products(*this);
  assign_runs(*this);
}

}  // namespace pixfuse::cpu
