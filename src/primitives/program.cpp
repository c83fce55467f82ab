#include "primitives/program.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace pixfuse {
namespace {

using Kind = Instruction::Kind;

/// The instructions that those results need, in their order.
PixelProgram slice_for(const PixelProgram& program, std::span<const int> results) {
  std::vector<bool> is_needed(program.code.size());
  for (const int result : results) is_needed[result] = true;
  for (std::size_t i = program.code.size(); i-- > 0;) {
    if (!is_needed[i] || program.code[i].kind != Kind::operation) continue;
    for (const int operand : program.code[i].operands) is_needed[operand] = true;
  }
  PixelProgram slice{{}, {}, program.knows_size};
  std::vector<int> new_index(program.code.size());
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    if (!is_needed[i]) continue;
    new_index[i] = static_cast<int>(slice.code.size());
    Instruction& copy = slice.code.emplace_back(program.code[i]);
    if (copy.kind != Kind::operation) continue;
    for (int& operand : copy.operands) operand = new_index[operand];
  }
  for (const int result : results) slice.results.push_back(new_index[result]);
  return slice;
}

}  // namespace

Traits traits_of(const PixelProgram& program, const Format& input) {
  constexpr int kCostOfStoring = 4;
  const int channels = static_cast<int>(program.results.size());
  int cost = 0;
  bool uses_position = program.knows_size;
  for (const Instruction& each : program.code) {
    cost +=
        each.kind == Kind::operation ? cost_of(each.opcode) : (each.kind == Kind::sample ? 2 : 0);
    uses_position = uses_position || each.kind == Kind::x || each.kind == Kind::y;
  }
  return Traits::point({input.width, input.height, channels, input.type}, program.effect,
                       cost / channels + kCostOfStoring, uses_position);
}

std::string description_of(const PixelProgram& program) {
  const auto count = std::ranges::count(program.code, Kind::operation, &Instruction::kind);
  return concat("point: a program of ", count, count == 1 ? " operation" : " operations");
}

float evaluate(Opcode opcode, float a, float b, float c) {
  return scalar::execute(opcode, a, b, c);
}

PixelProgram composed(const PixelProgram& first, int first_images, const PixelProgram& second,
                      int image) {
  PixelProgram both = first;
  for (Instruction& each : both.code) each.image += each.kind == Kind::sample ? image : 0;
  std::vector<int> new_index;
  for (Instruction each : second.code) {
    if (each.kind == Kind::sample && each.image == image) {
      new_index.push_back(first.results[each.channel]);
      continue;
    }
    if (each.image > image) each.image += first_images - 1;
    for (int& operand : each.operands)
      operand = each.kind == Kind::operation ? new_index[operand] : 0;
    new_index.push_back(static_cast<int>(both.code.size()));
    both.code.push_back(each);
  }
  std::vector<int> results;
  results.reserve(second.results.size());
  for (const int result : second.results) results.push_back(new_index[result]);
  both.knows_size |= second.knows_size;
  both = slice_for(both, results);
  both.effect = second.effect == Effect::compared ? second.effect : Effect::computed;
  return both;
}

int ProgramBuilder::sample(int image, int channel) {
  const auto known = std::ranges::find_if(program_.code, [&](const Instruction& each) {
    return each.kind == Kind::sample && each.image == image && each.channel == channel;
  });
  if (known != program_.code.end()) return static_cast<int>(known - program_.code.begin());
  return append({Kind::sample, image, channel});
}

int ProgramBuilder::constant(double value) {
  return append({.kind = Kind::constant, .constant = static_cast<float>(value)});
}

int ProgramBuilder::number(const Number& number) {
  return number.is_open() ? append({.kind = Kind::open, .number = number})
                          : constant(number.constant);
}

int ProgramBuilder::side(std::int64_t length) {
  program_.knows_size = true;
  return constant(static_cast<double>(length));
}

int ProgramBuilder::apply(Opcode opcode, const std::vector<int>& operands) {
  Instruction instruction{.kind = Kind::operation, .opcode = opcode};
  instruction.operands.fill(operands.back());
  std::ranges::copy(operands, instruction.operands.begin());
  const auto is_constant = [&](int value) { return program_.code[value].kind == Kind::constant; };
  if (!std::ranges::all_of(operands, is_constant)) return append(instruction);
  const auto value = [&](int i) { return program_.code[instruction.operands[i]].constant; };
  return constant(evaluate(opcode, value(0), value(1), value(2)));
}

PixelProgram ProgramBuilder::finish(std::span<const int> results) const {
  return slice_for(program_, results);
}

int ProgramBuilder::append(const Instruction& instruction) {
  program_.code.push_back(instruction);
  return static_cast<int>(program_.code.size()) - 1;
}

}  // namespace pixfuse
